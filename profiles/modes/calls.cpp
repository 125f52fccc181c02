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
    if (whole_tool_rule(allow, tool) != nullptr) {
        return true;
    }
    if (tool != "Bash") {
        return false;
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

Ruling rule_on_tool(const Lists& lists, const Oversight& oversight, std::string_view tool) {
    if (const Rule* rule = whole_tool_rule(lists.ask, tool)) {
        return {Decision::ask, cite(*rule)};
    }
    const bool acts =
        tool.starts_with("mcp__") ||
        contains(std::array{"Bash", "Monitor", "Edit", "Write", "NotebookEdit"}, tool);
    if (!acts || !oversight.asks_about_all()) {
        return {};
    }
    return {.decision = Decision::ask,
            .rule = "approvals = \"all\"",
            .reason = Ruling::Reason::asks_about_all};
}

Ruling rule_on_script(std::string_view script, const Lists& lists, const std::optional<Mode>& mode,
                      const Oversight& oversight) {
    // In read-only mode the guard holds each program to the allow list, whatever the script is.
    const bool allowed =
        !mode || mode == Mode::read_only || allows_call(lists.allow, "Bash", script);
    Ruling ruling =
        allowed ? rule_on_tool(lists, oversight, "Bash") : Ruling{Decision::ask, kNotAllowed};
    if (ruling.decision == Decision::ask && oversight.refuses(mode) &&
        ruling.reason != Ruling::Reason::asks_about_all) {
        return {Decision::deny, refusal_of(ruling)};
    }
    return ruling;
}

}  // namespace pastor
