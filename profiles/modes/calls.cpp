#include "profiles/modes/calls.hpp"

#include "core/base/error.hpp"
#include "profiles/modes/modes.hpp"
#include "profiles/modes/shell_words.hpp"

namespace pastor {
namespace {

const Rule* whole_tool_rule(const Rules& rules, std::string_view tool) {
    const auto found = std::find_if(rules.begin(), rules.end(), [&](const Rule& rule) {
        return tool == "Bash" ? names_every_command(rule.pattern) : rule.pattern == tool;
    });
    return found != rules.end() ? &*found : nullptr;
}

}  // namespace

bool allows_call(const Rules& allow, std::string_view tool, std::string_view subject) {
    if (whole_tool_rule(allow, tool) != nullptr || tool != "Bash") {
        return whole_tool_rule(allow, tool) != nullptr;
    }
    try {
        const auto commands = plain_commands(subject);
        return std::all_of(commands.begin(), commands.end(), [&](const Strings& words) {
            return contains(std::array{"cd", "echo", "true", "pastor"}, words[0]) ||
                   named_by(allow, words);
        });
    } catch (const Error&) {
        return false;
    }
}

std::optional<std::string> reason_to_ask(const Lists& lists, const Oversight& oversight,
                                         std::string_view tool) {
    if (const Rule* rule = whole_tool_rule(lists.ask, tool)) {
        return cite(*rule);
    }
    const bool acts =
        tool.starts_with("mcp__") ||
        contains(std::array{"Bash", "Monitor", "Edit", "Write", "NotebookEdit"}, tool);
    return acts && oversight.asks_about_all() ? std::optional<std::string>("approvals = \"all\"")
                                              : std::nullopt;
}

Ruling rule_on_script(std::string_view script, const Lists& lists, const std::optional<Mode>& mode,
                      const Oversight& oversight) {
    // In read-only mode the guard holds each program to the allow list, whatever the script is.
    const bool allowed =
        !mode || mode == Mode::read_only || allows_call(lists.allow, "Bash", script);
    const auto reason = allowed ? reason_to_ask(lists, oversight, "Bash") : kNotAllowed;
    if (!reason) {
        return {};
    }
    Ruling ruling{Decision::ask, *reason};
    const bool only_for_all = allowed && whole_tool_rule(lists.ask, "Bash") == nullptr;
    return oversight.refuses(mode) && !only_for_all ? Ruling{Decision::deny, refusal_of(ruling)}
                                                    : ruling;
}

}  // namespace pastor
