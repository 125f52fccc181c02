#include "core/store/connection.hpp"

namespace pastor {

void Store::add_piece(TaskId task, Piece kind, const std::string& text) {
    db_->run("INSERT INTO changes (task, kind, text) VALUES (?, ?, ?)", task, name_of(kind), text);
}

void Store::drop_pieces(TaskId task, Piece kind) {
    db_->run("DELETE FROM changes WHERE task = ? AND kind = ?", task, name_of(kind));
}

std::optional<Entry> Store::piece_after(TaskId task, Piece kind, std::int64_t cursor) {
    auto rows = db_->query(
        "SELECT id, text FROM changes WHERE task = ? AND kind = ? AND id > ? ORDER BY id", task,
        name_of(kind), cursor);
    return rows.next() ? std::optional(Entry{rows.number(0), rows.text(1)}) : std::nullopt;
}

}  // namespace pastor
