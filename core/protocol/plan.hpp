#pragma once

#include <cstdint>

#include "core/config/mcp.hpp"
#include "core/config/provider.hpp"
#include "core/config/repo.hpp"
#include "core/protocol/change.hpp"
#include "core/protocol/check_run.hpp"
#include "core/settings/settings.hpp"
#include "core/spending/prices.hpp"

namespace pastor {

/// In a plan's argv and env, the keeper replaces this with the round's folder on the machine.
constexpr std::string_view kRoundFolder = "$PASTOR_ROUND";

/// In a round's folder: runs its one argument with a shell that is under the mode's limits on
/// writes.
constexpr std::string_view kConfineProgram = "confine";

/// What a setup calls the kind of every agent that is known only by its `command`.
constexpr const char* kDeclaredKind = "command";

/// A person's shell in the workspace of another task.
struct Visit {
    TaskId host = 0;
    /// The shell then only looks: it collects no changes, and in a sandbox can make none.
    bool host_is_live = false;
    std::string hosts_agent;

    bool operator==(const Visit&) const = default;
};
PASTOR_JSON(Visit);

/// Everything that a machine needs to run one round of a task, apart from the prompt.
struct Plan : RoundSettings {
    /// `t31-r1-` and random digits. A machine starts each launch id at most once.
    std::string launch;
    TaskId task = 0;
    int round = 1;
    std::string kind;
    Strings argv;
    /// Whether `argv` continues the conversation of an earlier round.
    bool continues = false;
    /// On a terminal, for a person to type into.
    bool interactive = false;
    std::optional<Visit> visit;
    /// The agent of the task that it visits or checks, whose secrets are redacted too.
    std::string hosts_kind;
    StringMap hosts_env;
    /// `~` is the machine's home.
    std::optional<std::string> repo;
    /// Then `repo` is the head's, and the machine asks the head for its commits.
    bool repo_from_head = false;
    /// For a workspace of its own: its branch, and the outside ref that it starts from.
    std::string branch;
    std::optional<std::string> ref;
    /// In place of a ref: the user's own commit, which is not outside code.
    std::optional<std::string> commit;
    /// What a new workspace is to have in it, if not just the repo's files.
    std::optional<Change> change;
    /// Where the task's last workspace lay. An agent may know its conversation by that path.
    std::string earlier_checkout;
    /// If the task's change has just been kept: its commit, on which the next has to build.
    std::string kept_tip;
    /// Its workspace is made for this round alone, and nothing is collected from it.
    bool is_scratch = false;
    std::optional<CheckRun> check;
    /// Whether the head has checks to run on what this round leaves.
    bool will_be_checked = false;
    /// It is to hand in a verdict on `change`.
    bool reviews = false;
    /// The machine will not last, so the head is to get a copy of the conversation; and has one.
    bool saves_conversation = false;
    bool has_saved_conversation = false;
    /// More for the agent's briefing.
    Strings briefing;
    bool trusts_repo = false;
    Preparation preparation;
    /// It is the repo's set-up, which the keeper of the same launch has started.
    bool sets_up = false;
    /// One for each name in `mcp`.
    std::map<std::string, McpServer> mcp_servers;
    /// The slash command whose arguments the prompt is.
    std::optional<std::string> command;
    std::optional<Mode> mode;
    bool guarded = false;
    /// Set together, for an agent that reaches its model through the head.
    std::optional<ModelApi> api;
    std::string token;
    /// For an agent with its own login: what this round may use, what earlier ones did, and the
    /// rates.
    Limits allowance;
    Usage used_before;
    Prices prices;
    /// The head's "config", "state", "data" and "programs", to be kept from the task should this
    /// machine have them.
    StringMap head_folders;
    /// How long ago the first round started. Commits made since then are the task's own.
    Seconds age{0};
    /// Whether the keeper passes questions about other tasks on. The head decides again.
    bool read_fleet = false;
    /// What the task may know about itself.
    StringMap about;

    /// The task in whose workspace the round runs.
    TaskId workspace_owner() const { return visit ? visit->host : task; }
    /// Whether a stranger or another round's agent wrote files of its first commit, so that no
    /// instructions may be taken from that.
    bool has_untrusted_files() const { return ref || change; }
    bool only_looks() const { return visit && visit->host_is_live; }
    bool is_given(AgentSetup part) const { return contains(agent_setup, name_of(part)); }

    /// Whether the head rules on the calls of this tool, however the agent spells its name.
    bool is_heads_tool(std::string_view tool) const;
    /// In a sandbox, workspace mode has nothing more to limit.
    bool limits_writes() const {
        return mode == Mode::read_only || (mode == Mode::workspace && !containment.enclosed());
    }
};
PASTOR_JSON(Plan);

std::string new_launch_id(TaskId task, int round);

/// The task that a launch id belongs to; nothing if it is not a launch id.
std::optional<TaskId> task_of_launch(std::string_view launch);

/// "t-7".
std::string task_name(TaskId id);

/// "t-7, t-8, t-9 and 2 more".
std::string some_tasks(const std::vector<TaskId>& ids);
/// "pastor/t-7", for a task that names no branch.
std::string default_branch_of(TaskId id);

/// Reads "t-7" or "7".
std::optional<TaskId> parse_task_name(std::string_view text);

}  // namespace pastor
