#include "agents/claude/tools.hpp"

#include "agents/claude/arguments.hpp"
#include "agents/sessions/fitting.hpp"

namespace pastor::claude {
namespace {

/// A list of what works, so that a new version's tools stay out until they have been tried. Left
/// out are those that need a person (plan mode, questions), a later session (timers), another
/// session (messages) or a folder whose changes are not collected (worktrees).
constexpr const char* kHeadlessTools =
    "Agent,Bash,Edit,Glob,Grep,Monitor,NotebookEdit,Read,Skill,TaskCreate,TaskGet,TaskList,"
    "TaskStop,TaskUpdate,TodoWrite,ToolSearch,WebFetch,WebSearch,Workflow,Write,"
    "ListMcpResourcesTool,ReadMcpResourceTool";

/// In read-only mode no other tool exists, so none can start a subagent.
std::string read_only_tools(const Lists& lists) {
    std::string tools = "Bash,Read,Grep,Glob";
    for (const std::string web : {"WebFetch", "WebSearch"}) {
        if (mentions_tool(lists.allow, web)) {
            tools += "," + web;
        }
    }
    return tools;
}

}  // namespace

Strings tool_flags(const Setup& setup) {
    if (setup.mode == Mode::read_only) {
        return {"--restricted", "--tools=" + read_only_tools(setup.lists)};
    }
    if (setup.interactive) {
        // The keeper refuses every tool outside the permission mode that the task began in.
        const bool fixed_mode = setup.profile || !setup.oversight.approvals.empty();
        return fixed_mode ? Strings{"--disallowedTools=EnterPlanMode"} : Strings{};
    }
    const Strings users = user_arguments(setup);
    if (std::any_of(users.begin(), users.end(), [](const std::string& word) {
            return word == "--tools" || word.starts_with("--tools=");
        })) {
        return {};
    }
    // A user who starts it in plan mode is asked to approve the plan.
    return {std::string("--tools=") + kHeadlessTools +
            (chooses_permission_mode(users) ? ",ExitPlanMode" : "")};
}

}  // namespace pastor::claude
