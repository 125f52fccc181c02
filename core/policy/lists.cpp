#include "core/policy/lists.hpp"

#include <unordered_set>

#include "core/base/json.hpp"

namespace pastor {

PASTOR_JSON_FIELDS(Rule, pattern, from, spares_workspace)
PASTOR_JSON_FIELDS(Lists, allow, deny, ask)

void Lists::add(const Rules& more_allow, const Rules& more_deny, const Rules& more_ask) {
    deny.insert(deny.end(), more_deny.begin(), more_deny.end());
    allow.insert(allow.end(), more_allow.begin(), more_allow.end());
    ask.insert(ask.end(), more_ask.begin(), more_ask.end());

    std::unordered_set<std::string> seen;
    for (const Rule& rule : deny) {
        if (!rule.spares_workspace) {
            seen.insert(rule.pattern);
        }
    }
    // The same pattern without the exception takes its place.
    std::erase_if(deny, [&](const Rule& rule) {
        return rule.spares_workspace && seen.contains(rule.pattern);
    });
    const auto seen_before = [&](const Rule& rule) { return !seen.insert(rule.pattern).second; };
    seen.clear();
    std::erase_if(deny, seen_before);
    std::erase_if(allow, seen_before);
    seen.clear();
    std::erase_if(ask, seen_before);
}

std::string cite(const Rule& rule) { return fmt::format("{} (from {})", rule.pattern, rule.from); }

Strings patterns_of(const Rules& rules) {
    Strings patterns;
    for (const auto& rule : rules) {
        patterns.push_back(rule.pattern);
    }
    return patterns;
}

std::string_view tool_of(std::string_view pattern) { return pattern.substr(0, pattern.find('(')); }

bool names_every_command(std::string_view pattern) {
    return pattern == "Bash" || pattern == "Bash(*)" || pattern == "Bash(:*)" ||
           pattern == "Bash(*:*)";
}

std::string_view detail_of(std::string_view pattern) {
    pattern.remove_prefix(tool_of(pattern).size());
    return pattern.size() < 2 ? "" : pattern.substr(1, pattern.size() - 2);
}

}  // namespace pastor
