#include "core/store/connection.hpp"

namespace pastor {

void Store::add_audit(TaskId task, Time at, const std::string& record) {
    db_->run("INSERT INTO audit (at, task, record) VALUES (?, ?, ?)", at, task, record);
}

std::vector<Entry> Store::audit_after(std::int64_t seq, std::optional<TaskId> task, Time since,
                                      int limit) {
    if (seq == 0 && !task && since > Time()) {
        // A machine reports late, so times are only roughly in the order of `seq`.
        const std::int64_t first = db_->number(
            "SELECT min(+seq) FROM audit INDEXED BY audit_by_time WHERE at >= ?", since);
        if (first == 0) {
            return {};
        }
        seq = first - 1;
    }
    auto rows = db_->query(fmt::format("SELECT seq, record FROM audit WHERE {} AND seq > ?2"
                                       " AND +at >= ?3 ORDER BY seq LIMIT ?4",
                                       task ? "task = ?1" : "?1 IS NULL"),
                           task, seq, since, limit);
    std::vector<Entry> records;
    while (rows.next()) {
        records.push_back({rows.number(0), rows.text(1)});
    }
    return records;
}

std::int64_t Store::last_audit() {
    return db_->number("SELECT seq FROM sqlite_sequence WHERE name = 'audit'");
}

int Store::prune_audit(Time before, std::int64_t last, int limit) {
    return db_->run(
        "DELETE FROM audit WHERE seq IN"
        " (SELECT seq FROM audit INDEXED BY audit_by_time WHERE at < ? AND seq <= ? LIMIT ?)",
        before, last, limit);
}

Trail Store::trail_of(TaskId task) {
    Trail trail;
    for (auto rows = db_->query("SELECT DISTINCT record ->> 'command' FROM audit WHERE task = ?"
                                " AND record ->> 'kind' IN ('tool', 'approved')"
                                " AND record ->> 'tool' = ? ORDER BY 1",
                                task, std::string(kNetworkTool));
         rows.next();) {
        trail.hosts.push_back(rows.text(0));
    }
    trail.refusals = db_->number(
        "SELECT count(*) FROM audit WHERE task = ? AND record ->> 'kind' = 'refused'", task);
    return trail;
}

}  // namespace pastor
