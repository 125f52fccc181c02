#include "core/store/connection.hpp"

namespace pastor {

void Store::add_output(TaskId task, const std::string& text) {
    db_->run("INSERT INTO output (task, text) VALUES (?, ?)", task, text);
    db_->run("DELETE FROM tails WHERE task = ?", task);
}

void Store::set_tail(TaskId task, const std::string& text) {
    db_->run("REPLACE INTO tails VALUES (?, ?)", task, text);
}

std::string Store::tail(TaskId task) {
    return db_->text("SELECT text FROM tails WHERE task = ?", task).value_or("");
}

Entry Store::last_output(TaskId task, std::size_t lines) {
    auto rows = db_->query("SELECT id, text FROM output WHERE task = ? ORDER BY id DESC", task);
    std::int64_t cursor = 0;
    Strings pieces;
    for (std::size_t found = 0; found <= lines && rows.next();) {
        cursor = std::max(cursor, rows.number(0));
        const std::string& piece = pieces.emplace_back(rows.text(1));
        found += static_cast<std::size_t>(std::count(piece.begin(), piece.end(), '\n'));
    }
    std::reverse(pieces.begin(), pieces.end());
    return {cursor, std::string(last_lines(join(pieces, ""), lines))};
}

std::optional<Entry> Store::output_after(TaskId task, std::int64_t cursor) {
    auto rows = db_->query("SELECT id, text FROM output WHERE task = ? AND id > ? ORDER BY id",
                           task, cursor);
    return rows.next() ? std::optional(Entry{rows.number(0), rows.text(1)}) : std::nullopt;
}

}  // namespace pastor
