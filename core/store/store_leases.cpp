#include "core/base/json.hpp"
#include "core/store/connection.hpp"

namespace pastor {

void Store::save(const Lease& lease) {
    db_->run("REPLACE INTO leases VALUES (?, ?)", lease.name, json_line(lease));
}

void Store::drop_lease(const std::string& name) {
    db_->run("DELETE FROM leases WHERE name = ?", name);
}

Leases Store::leases() {
    Leases found;
    for (auto rows = db_->query("SELECT name, body FROM leases"); rows.next();) {
        found.emplace(rows.text(0), parse_json(rows.text(1)).get<Lease>());
    }
    return found;
}

}  // namespace pastor
