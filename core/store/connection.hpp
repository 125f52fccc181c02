#pragma once

#include <SQLiteCpp/SQLiteCpp.h>

#include <unordered_map>

#include "core/store/store.hpp"

namespace pastor {

/// The database with its prepared statements. Private to the store's source files.
class Store::Connection {
public:
    /// The result of a query, which frees its statement for the next use when it goes.
    class Rows {
    public:
        explicit Rows(SQLite::Statement& statement) : statement_(statement) {}
        Rows(const Rows&) = delete;
        Rows& operator=(const Rows&) = delete;
        ~Rows() { statement_.tryReset(); }

        bool next() { return statement_.executeStep(); }
        std::string text(int column) { return statement_.getColumn(column).getString(); }
        std::int64_t number(int column) { return statement_.getColumn(column).getInt64(); }
        bool is_null(int column) { return statement_.isColumnNull(column); }
        double real(int column) { return statement_.getColumn(column).getDouble(); }

    private:
        SQLite::Statement& statement_;
    };

    explicit Connection(const fs::path& file)
        : database(file.string(), SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE, kBusyMs) {}

    template <typename... Values>
    Rows query(const std::string& sql, const Values&... values) {
        auto& statement = statements_.try_emplace(sql, database, sql).first->second;
        [[maybe_unused]] int index = 0;
        (bind(statement, ++index, values), ...);
        return Rows(statement);
    }

    /// Returns how many rows changed.
    template <typename... Values>
    int run(const std::string& sql, const Values&... values) {
        query(sql, values...).next();
        return database.getChanges();
    }

    /// The first column of the first row.
    template <typename... Values>
    std::optional<std::string> text(const std::string& sql, const Values&... values) {
        auto rows = query(sql, values...);
        return rows.next() ? std::optional(rows.text(0)) : std::nullopt;
    }

    /// The same as a number, which is 0 if there is none.
    template <typename... Values>
    std::int64_t number(const std::string& sql, const Values&... values) {
        auto rows = query(sql, values...);
        return rows.next() ? rows.number(0) : 0;
    }

    SQLite::Database database;

private:
    static constexpr int kBusyMs = 5000;

    static void bind(SQLite::Statement& to, int at, const std::string& value) {
        to.bind(at, value);
    }
    static void bind(SQLite::Statement& to, int at, std::int64_t value) { to.bind(at, value); }
    template <std::floating_point Real>
    static void bind(SQLite::Statement& to, int at, Real value) {
        to.bind(at, value);
    }
    static void bind(SQLite::Statement& to, int at, Time value) {
        to.bind(at, value.time_since_epoch().count());
    }
    template <typename T>
    static void bind(SQLite::Statement& to, int at, const std::optional<T>& value) {
        if (value) {
            bind(to, at, *value);
        } else {
            to.bind(at);
        }
    }

    std::unordered_map<std::string, SQLite::Statement> statements_;
};

}  // namespace pastor
