#include "core/policy/tool_patterns.hpp"

#include <fmt/core.h>

#include <cctype>

namespace pastor {
namespace {

/// Whether the bracket that opens `text` closes at its very end, and no sooner.
bool is_one_group(std::string_view text) {
    int depth = 0;
    for (std::size_t at = 0; at < text.size(); ++at) {
        depth += (text[at] == '(' ? 1 : 0) - (text[at] == ')' ? 1 : 0);
        if (depth == 0) {
            return at + 1 == text.size();
        }
    }
    return false;
}

bool is_tool_name(std::string_view text) {
    return !text.empty() && !text.starts_with('-') &&
           std::all_of(text.begin(), text.end(), [](unsigned char c) {
               return std::isalnum(c) != 0 || contains(std::string_view("_-*."), c);
           });
}

}  // namespace

std::optional<std::string> pattern_flaw(std::string_view pattern) {
    const std::size_t bracket = std::min(pattern.find('('), pattern.size());
    const std::string_view tool = pattern.substr(0, bracket);
    const std::string_view detail = pattern.substr(bracket);
    if (pattern.size() > 1000) {
        return "is longer than 1,000 bytes";
    }
    if (printable_line(pattern) != pattern) {
        return "holds a control character";
    }
    if (!is_tool_name(tool)) {
        return "does not begin with one tool's name";
    }
    if (!detail.empty() && (!is_one_group(detail) || trim(detail.substr(1)) == ")")) {
        return "needs one pair of brackets after the tool's name, with something between them";
    }
    if (!tool.starts_with("mcp__") && std::islower(static_cast<unsigned char>(tool[0])) != 0) {
        return "names no tool: a tool's name begins with a capital";
    }
    return std::nullopt;
}

const Strings& known_tools() {
    static const Strings known = split(
        "Bash Read Edit Write Glob Grep NotebookEdit WebFetch WebSearch Agent Task Skill Monitor "
        "Workflow TodoWrite EnterWorktree ExitWorktree CronCreate CronDelete CronList "
        "EnterPlanMode ExitPlanMode AskUserQuestion TaskCreate TaskGet TaskList TaskUpdate "
        "TaskStop "
        "TaskOutput ToolSearch SendMessage ScheduleWakeup MultiEdit NotebookRead TodoRead "
        "BashOutput KillShell PowerShell LS LSP REPL",
        ' ');
    return known;
}

std::optional<UnknownTool> unknown_tool(std::string_view pattern) {
    const Strings& known = known_tools();
    const std::string_view tool = pattern.substr(0, pattern.find('('));
    const auto is_it = [name = lower(tool)](const std::string& one) { return lower(one) == name; };
    if (std::any_of(known.begin(), known.end(), is_it) || lower(tool).starts_with("mcp__") ||
        contains(tool, '*')) {
        return std::nullopt;
    }
    return UnknownTool{fmt::format("no tool called {} is known, so the rule may do nothing", tool),
                       suggest(tool, known)};
}

std::optional<std::string> pattern_doubt(std::string_view pattern) {
    const auto unknown = unknown_tool(pattern);
    return unknown ? std::optional(unknown->cause + "; " + unknown->fix) : std::nullopt;
}

}  // namespace pastor
