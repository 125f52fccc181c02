#include "agents/enforcement/commands.hpp"

#include <fmt/core.h>

namespace pastor {
namespace {

bool is_on_commands(const Rule& rule) { return rule.pattern.starts_with("Bash("); }

std::string what_is_held(const Setup& setup) {
    Strings parts;
    if (std::any_of(setup.lists.deny.begin(), setup.lists.deny.end(), is_on_commands)) {
        parts.emplace_back("denied commands");
    }
    if (std::any_of(setup.lists.ask.begin(), setup.lists.ask.end(), is_on_commands)) {
        parts.emplace_back("commands to ask about");
    }
    if (setup.oversight.has_risky_list(setup.mode)) {
        parts.emplace_back("the risky list");
    }
    return join(parts, " and ");
}

Enforcement own_files(const Setup& setup, const std::optional<Walls>& walls) {
    const std::string subject = "pastor's own config, state and requests";
    if (!setup.guarded()) {
        return {subject, "process ancestry alone",
                "a task with no restrictions is your user, and can write pastor's files"};
    }
    if (walls && walls->no_mounts) {
        return {
            subject, "process ancestry alone",
            fmt::format("the task {}can write pastor's files on this machine, because {}",
                        walls->no_signal_limits ? "can signal the keeper or the head, and " : "",
                        *walls->no_mounts)};
    }
    return {subject,
            walls ? "process ancestry and a mount namespace"
                  : "process ancestry and, where the machine has one, a mount namespace",
            fmt::format(
                "there is no sandbox, so a task may get another program to act for it, such "
                "as cron or your next login shell{}",
                walls && walls->no_signal_limits ? ", and can signal the keeper or the head" : "")};
}

}  // namespace

bool has_rule_on_tools(const Rules& rules) {
    return !std::all_of(rules.begin(), rules.end(), is_on_commands);
}

std::vector<Enforcement> command_enforcement(const Setup& setup, const std::optional<Walls>& walls,
                                             const std::string& fallback) {
    std::vector<Enforcement> held;
    const std::string subject = what_is_held(setup);
    if (!setup.guarded() || subject.empty()) {
        return held;
    }
    if (walls && walls->no_guard) {
        held.push_back({subject, fallback,
                        fmt::format("the guard did not run ({}), so another spelling, such as a "
                                    "script, gets past",
                                    *walls->no_guard)});
    } else {
        const bool may_lack = !walls && !fallback.empty() && !setup.oversight.guard_required;
        held.push_back(
            {subject,
             fmt::format("the guard, at every program start{}",
                         may_lack ? ", where the machine can run it" : ""),
             "it cannot see an altered copy of a program, or a library that does the same"});
    }
    for (const Rules* rules : {&setup.lists.deny, &setup.lists.ask}) {
        for (const Rule& rule : *rules) {
            if (const auto blind_spot = blind_spot_of(rule)) {
                held.push_back(
                    {rule.pattern, fallback, "the guard cannot hold it: " + *blind_spot});
            }
        }
    }
    return held;
}

std::vector<Enforcement> interface_enforcement(const Setup& setup,
                                               const std::optional<Walls>& /*walls*/) {
    if (!setup.interactive || !adapter_for(setup.kind).traits.has_hooks) {
        return {};
    }
    return {{"its rules in its own interface", "the same walls, and hooks that run a program",
             "a running command can kill such a hook, or speak for it and so seem to wait for you, "
             "which holds the timeout until approval_timeout; and what you type as a command of "
             "the agent's own, such as `!`, meets only the walls"}};
}

std::vector<Enforcement> common_enforcement(const Setup& setup, const std::optional<Walls>& walls) {
    if (setup.containment.enclosed()) {
        return {{"secrets", "leaving them outside, and redacting the output and the diff",
                 "what sandbox.env and sandbox.read_only let in can be used, and an encoded secret "
                 "is not recognised"}};
    }
    return {own_files(setup, walls),
            {"secrets", "leaving them out of the environment, and redacting the output",
             "files that hold secrets can be read, and an encoded secret is not recognised"}};
}

}  // namespace pastor
