#include "core/spending/limits.hpp"

#include <cstdlib>

#include "core/base/json.hpp"

namespace pastor {

PASTOR_JSON_FIELDS(Limits, budget, max_tokens, max_turns)

Limits Limits::less(const Usage& used) const {
    const auto left = [](auto limit, auto spent) { return limit ? *limit - spent : limit; };
    return {left(budget, used.dollars()), left(max_tokens, used.tokens()),
            left(max_turns, used.turns)};
}

std::optional<Limits::Reached> Limits::reached_by(const Usage& used) const {
    if (budget && uses_up(used.dollars(), *budget)) {
        return Reached{"budget of " + format_dollars(*budget), "--budget", true};
    }
    if (max_tokens && used.tokens() >= *max_tokens) {
        return Reached{fmt::format("max_tokens of {}", *max_tokens), "--max-tokens"};
    }
    if (max_turns && used.turns >= *max_turns) {
        return Reached{fmt::format("max_turns of {}", *max_turns), "--max-turns"};
    }
    return std::nullopt;
}

std::optional<double> parse_dollars(std::string_view text) {
    text.remove_prefix(text.starts_with('$') ? 1 : 0);
    // Not by from_chars, which older releases of libc++ lack for a double.
    const std::string number(text);
    char* end = nullptr;
    const double dollars = std::strtod(number.c_str(), &end);
    const bool whole = !number.empty() && end == number.c_str() + number.size() &&
                       number.find_first_not_of("0123456789.eE+-") == std::string::npos;
    return whole && dollars >= 0 && dollars <= 1e6 ? std::optional(dollars) : std::nullopt;
}

}  // namespace pastor
