#include "tests/simulation/empty_store.hpp"

#include <SQLiteCpp/SQLiteCpp.h>
#include <fmt/core.h>
#include <sqlite3.h>

#include <list>

namespace pastor::simulation {
namespace {

/// A database in memory that two connections can open.
constexpr const char* kShared = "file:/simulation?vfs=memdb";

/// Puts each table back as it was when this was made.
class Restorer {
public:
    Restorer() : database_(kShared, SQLite::OPEN_READWRITE) {
        Strings tables;
        // The search index stays empty, since nothing here fills it.
        for (SQLite::Statement names(database_,
                                     "SELECT name FROM pragma_table_list WHERE schema = 'main'"
                                     " AND type = 'table' AND name != 'sqlite_schema'");
             names.executeStep();) {
            tables.push_back(names.getColumn(0).getString());
        }
        sqlite3_db_config(database_.getHandle(), SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, nullptr);
        for (const auto& table : tables) {
            database_.exec(fmt::format("CREATE TEMP TABLE first_{0} AS SELECT * FROM {0}", table));
            steps_.emplace_back(database_, fmt::format("DELETE FROM {}", table));
            steps_.emplace_back(database_,
                                fmt::format("INSERT INTO {0} SELECT * FROM first_{0}", table));
        }
    }

    void restore() {
        SQLite::Transaction transaction(database_);
        for (SQLite::Statement& step : steps_) {
            step.exec();
            step.reset();
        }
        transaction.commit();
    }

private:
    SQLite::Database database_;
    std::list<SQLite::Statement> steps_;
};

}  // namespace

Store& empty_store() {
    [[maybe_unused]] static const int takes_uris = sqlite3_config(SQLITE_CONFIG_URI, 1);
    static Store store(kShared);
    static Restorer restorer;
    restorer.restore();
    return store;
}

}  // namespace pastor::simulation
