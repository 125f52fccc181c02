#include "agents/sessions/fitting.hpp"

#include "core/base/error.hpp"

namespace pastor {

Strings user_arguments(const Setup& setup) {
    Strings arguments = setup.model_args;
    arguments.insert(arguments.end(), setup.agent_args.begin(), setup.agent_args.end());
    return arguments;
}

Strings command_line(const Setup& setup, const char* program, const Strings& fixed) {
    Strings argv = setup.command.empty() ? Strings{program} : setup.command;
    for (const Strings& more : {fixed, user_arguments(setup)}) {
        argv.insert(argv.end(), more.begin(), more.end());
    }
    return argv;
}

void vet_flags(const Setup& setup, const Strings& harmless) {
    const Strings arguments = setup.profile || setup.guarded() ? user_arguments(setup) : Strings{};
    for (std::size_t at = 0; at < arguments.size(); ++at) {
        const auto equals = arguments[at].find('=');
        const std::string flag = arguments[at].substr(0, equals);
        const std::string value = equals != std::string::npos ? arguments[at].substr(equals + 1)
                                  : ++at < arguments.size()   ? arguments[at]
                                                              : "";
        const auto permits = [&](const std::string& entry) {
            return entry == flag ||
                   (entry.ends_with('=') && fmt::format("{} {}", flag, value).starts_with(entry));
        };
        if (std::none_of(harmless.begin(), harmless.end(), permits)) {
            throw Error("profile_args_conflict",
                        "the agent argument {} could lift this task's restrictions; under a "
                        "profile or a deny, {} takes only {}",
                        clip(flag, 80), setup.kind, join(harmless, ", "));
        }
        if (value.empty() || value.starts_with('-')) {
            throw Error("profile_args_conflict",
                        "the agent argument {0} has no value; write {0}=VALUE", flag);
        }
    }
}

void vet_rules(const Setup& setup,
               const std::function<std::optional<std::string>(const Rule&, Decision)>& gap_in) {
    for (const Decision decision : {Decision::deny, Decision::ask}) {
        for (const Rule& rule : decision == Decision::deny ? setup.lists.deny : setup.lists.ask) {
            auto gap = gap_in(rule, decision);
            if (gap = gap ? gap : blind_spot_of(rule); gap) {
                throw Error("agent_tools_unsupported",
                            "agent {} cannot be held to {}: {}; use another agent, or a flock or "
                            "profile without that rule",
                            setup.agent, cite(rule), *gap);
            }
        }
    }
}

bool is_conversation_id(const std::optional<std::string>& id) {
    return id && id->size() >= 8 && !id->starts_with('-') &&
           std::all_of(id->begin(), id->end(), [](unsigned char c) {
               return std::isalnum(c) != 0 || c == '-' || c == '_';
           });
}

std::vector<Strings> denied_prefixes(const Lists& lists) {
    std::vector<Strings> prefixes;
    for (const Rule& rule : lists.deny) {
        const std::string_view detail = detail_of(rule.pattern);
        const std::string_view prefix = detail.substr(0, detail.size() - 2);
        if (rule.pattern.starts_with("Bash(") && !rule.spares_workspace && detail.ends_with(":*") &&
            !trim(prefix).empty() && prefix.find_first_of("*?\"'\\") == std::string_view::npos) {
            prefixes.push_back(split(prefix, ' '));
        }
    }
    return prefixes;
}

bool mentions_tool(const Rules& rules, std::string_view tool) {
    return std::any_of(rules.begin(), rules.end(),
                       [&](const Rule& rule) { return tool_of(rule.pattern) == tool; });
}

bool denies_tool(const Lists& lists, std::string_view tool) {
    return contains(patterns_of(lists.deny), tool);
}

bool allows_freely(const Lists& lists, std::string_view tool) {
    return contains(patterns_of(lists.allow), tool) && !mentions_tool(lists.deny, tool) &&
           !mentions_tool(lists.ask, tool);
}

}  // namespace pastor
