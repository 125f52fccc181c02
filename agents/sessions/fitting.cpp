#include "agents/sessions/fitting.hpp"

#include "agents/enforcement/commands.hpp"
#include "core/base/error.hpp"

namespace pastor {
namespace {

constexpr const char* kHook = "the keeper's check of each tool call";

bool is_on_a_tool(const Rule& rule) { return !rule.pattern.starts_with("Bash("); }

Enforcement mode_enforcement(const Setup& setup, const Walls& walls, Strings by, bool has_hook) {
    const bool read_only = setup.mode == Mode::read_only;
    const bool enclosed = setup.containment.enclosed();
    by.emplace_back(has_hook ? kHook : "");
    by.emplace_back(read_only ? "the guard's list of programs" : "");
    by.emplace_back(read_only || !enclosed ? walls.wall_on_writes() + std::string(" on all writes")
                                           : "the sandbox");
    std::erase(by, "");
    Strings gaps;
    if (read_only) {
        gaps.emplace_back(
            "a fetch stores objects and refs, and a program that an allow rule names may read "
            "outside the repo");
    } else {
        gaps.push_back(enclosed ? "within the sandbox, commands and reads are not confined"
                                : workspace_gap(walls));
    }
    if (!setup.provider && adapter_for(setup.kind).traits.resumes) {
        gaps.emplace_back("the file with its login can be written too");
    }
    if (!has_hook && !enclosed) {
        gaps.emplace_back("its own tools may read whatever your user can, through links too");
    }
    return {name_of(setup.mode.value()) + " mode", join(by, ", "), join(gaps, "; ")};
}

}  // namespace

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
        if (!is_on_a_tool(rule) && !rule.spares_workspace && detail.ends_with(":*") &&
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

std::string workspace_gap(const Walls& walls) {
    return fmt::format(
        "reads are not confined, and what it leaves in the repo or a tool's cache may be run "
        "later{}{}",
        walls.no_mounts ? ", git's config and hooks included" : "",
        walls.writes_by_mounts ? "; devices and named pipes can be written" : "");
}

std::vector<Enforcement> walled_enforcement(const Setup& setup, const std::optional<Walls>& walls,
                                            const std::string& own_flags, bool has_hook) {
    std::vector<Enforcement> held;
    if (setup.mode.value_or(Mode::full) != Mode::full) {
        held.push_back(mode_enforcement(setup, walls.value_or(Walls{}), {own_flags}, has_hook));
    }
    if (has_hook) {
        held.push_back(
            {"what is allowed and what a person is asked about", kHook,
             "a command that is running can kill that check, which the agent then skips"});
    }
    if (has_hook && std::any_of(setup.lists.deny.begin(), setup.lists.deny.end(), is_on_a_tool)) {
        held.push_back({"denied tools", kHook,
                        "an allowed command, or a search of a folder, may be able to do the same"});
    }
    const auto commands = command_enforcement(setup, walls, "");
    held.insert(held.end(), commands.begin(), commands.end());
    return held;
}

}  // namespace pastor
