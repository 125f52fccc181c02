#include "core/store/connection.hpp"

namespace pastor {

void Store::add_piece(TaskId task, const PieceKey& key, const std::string& text) {
    db_->run("INSERT INTO changes (task, kind, text) VALUES (?, ?, ?)", task, key.text, text);
}

void Store::drop_pieces(TaskId task, const PieceKey& key) {
    db_->run("DELETE FROM changes WHERE task = ? AND kind = ?", task, key.text);
}

std::optional<Entry> Store::piece_after(TaskId task, const PieceKey& key, std::int64_t cursor) {
    auto rows = db_->query(
        "SELECT id, text FROM changes WHERE task = ? AND kind = ? AND id > ? ORDER BY id", task,
        key.text, cursor);
    return rows.next() ? std::optional(Entry{rows.number(0), rows.text(1)}) : std::nullopt;
}

std::string Store::joined_pieces(TaskId task, const PieceKey& key) {
    std::string whole;
    for (auto piece = piece_after(task, key, 0); piece;
         piece = piece_after(task, key, piece->cursor)) {
        whole += piece->text;
    }
    return whole;
}

std::map<std::string, std::int64_t> Store::piece_sizes(TaskId task, Piece kind) {
    const std::string prefix = PieceKey(kind, "").text;
    // Not GLOB, for which SQLite would compile the statement anew with each value.
    auto rows = db_->query(
        "SELECT kind, sum(length(text)) FROM changes WHERE task = ?1"
        " AND substr(kind, 1, length(?2)) = ?2 GROUP BY kind",
        task, prefix);
    std::map<std::string, std::int64_t> sizes;
    while (rows.next()) {
        sizes[rows.text(0).substr(prefix.size())] = rows.number(1);
    }
    return sizes;
}

void Store::hold_start_bundle(TaskId task, const Change& change, Piece kind) {
    drop_start_bundle(task);
    // A pull request's bundle may gain its base while its tip stays.
    const std::string key = kind == Piece::bundle ? change.tip : change.tip + " " + change.base;
    std::int64_t bundle =
        db_->number("SELECT id FROM start_bundles WHERE source = ? AND tip = ?", change.task, key);
    if (bundle == 0) {
        bundle = db_->number(
            "INSERT INTO start_bundles (source, tip, text) VALUES (?, ?, ?) RETURNING id",
            change.task, key, joined_pieces(change.task, kind));
    }
    db_->run("INSERT INTO starts VALUES (?, ?)", task, bundle);
}

void Store::share_start_bundle(TaskId task, TaskId other) {
    drop_start_bundle(task);
    db_->run("INSERT INTO starts SELECT ?, bundle FROM starts WHERE task = ?", task, other);
}

void Store::drop_start_bundle(TaskId task) { db_->run("DELETE FROM starts WHERE task = ?", task); }

std::optional<std::string> Store::start_bundle(TaskId task) {
    return db_->text("SELECT text FROM starts JOIN start_bundles ON id = bundle WHERE task = ?",
                     task);
}

}  // namespace pastor
