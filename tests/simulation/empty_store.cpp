#include "tests/simulation/quick_stores.hpp"

#include <sqlite3.h>

#include "core/store/store.hpp"

namespace pastor::simulation {
namespace {

/// SQLite calls this for each database that is opened. The first is the one to copy.
int on_database_opened(sqlite3* database, char** /*error*/, const sqlite3_api_routines* /*api*/) {
    static sqlite3* const first = database;
    if (database == first) {
        return SQLITE_OK;
    }
    sqlite3_backup* copy = sqlite3_backup_init(database, "main", first, "main");
    if (copy == nullptr) {
        return SQLITE_ERROR;
    }
    sqlite3_backup_step(copy, -1);
    return sqlite3_backup_finish(copy);
}

}  // namespace

void copy_new_stores() {
    sqlite3_auto_extension(reinterpret_cast<void (*)()>(&on_database_opened));
    static const Store empty(":memory:");
}

}  // namespace pastor::simulation
