#pragma once

#include <optional>
#include <string_view>

#include "core/spending/usage.hpp"

namespace pastor {

/// How much a task may spend.
struct Limits {
    /// US dollars.
    std::optional<double> budget;
    std::optional<std::int64_t> max_tokens;
    std::optional<std::int64_t> max_turns;

    /// What is left of each after `used`.
    Limits less(const Usage& used) const;
    /// A limit that `used` has reached, such as "budget of $10", and the flag that raises it.
    struct Reached {
        std::string limit;
        const char* flag;
        bool is_budget = false;
    };
    std::optional<Reached> reached_by(const Usage& used) const;

    bool operator==(const Limits&) const = default;
};
PASTOR_JSON(Limits);

/// Whether `spent` dollars use up `budget`, however their sum was rounded.
constexpr bool uses_up(double spent, double budget) { return spent + 1e-9 >= budget; }

/// Reads "2.50" or "$2.50": from nothing up to a million.
std::optional<double> parse_dollars(std::string_view text);

}  // namespace pastor
