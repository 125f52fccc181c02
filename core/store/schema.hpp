#pragma once

#include <span>
#include <string_view>

namespace SQLite {
class Database;
}

namespace pastor {

/// Step N takes a database from version N to N + 1. A released step never changes.
std::span<const char* const> migrations();

/// Runs the steps that the database lacks, all or none. Refuses one from a newer release.
void migrate(SQLite::Database& database, std::span<const char* const> steps);

}  // namespace pastor
