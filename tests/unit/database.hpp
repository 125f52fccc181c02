#pragma once

#include <SQLiteCpp/SQLiteCpp.h>
#include <fmt/core.h>

#include "core/base/files.hpp"

// A store's file, as seen past the store.
namespace pastor::test {

inline const int kReadWrite = SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE;

/// The rows of a query, on a connection of its own.
inline std::string rows_in(const fs::path& file, const std::string& sql) {
    const SQLite::Database database(file, kReadWrite);
    std::string text;
    for (SQLite::Statement rows(database, sql); rows.executeStep();) {
        for (int column = 0; column < rows.getColumnCount(); ++column) {
            text += (text.empty() ? "" : " ") + rows.getColumn(column).getString();
        }
    }
    return text;
}

/// Runs `statement` with the table `ids`, whose column `n` goes from `first` to `last`.
inline void for_ids(SQLite::Database& database, int first, int last, const std::string& statement) {
    database.exec(fmt::format(
        "WITH RECURSIVE ids (n) AS (SELECT {} UNION ALL SELECT n + 1 FROM ids WHERE n < {}) {}",
        first, last, statement));
}

}  // namespace pastor::test
