#include "core/settings/rows.hpp"

#include "core/base/json.hpp"

// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses)
#define PASTOR_MEMBER(Owner, path, as_json)                             \
    Member<Owner>{#path, [](const Owner& of) { return Json(as_json); }, \
                  [](Owner& of, const Json& json) { of.path = json.get<decltype(of.path)>(); }}
#define PASTOR_GIVEN(path) PASTOR_MEMBER(Layer, path, is_empty(of.path) ? Json() : Json(of.path))

// These name a key's member in `Layer`, and then the one in `HeadSettings` or `RoundSettings`.
#define PASTOR_LAYER(given) Members{PASTOR_GIVEN(given)}
#define PASTOR_HEAD(given, merged) \
    Members{PASTOR_GIVEN(given), PASTOR_MEMBER(HeadSettings, merged, of.merged)}
#define PASTOR_ROUND(given, merged) \
    Members{PASTOR_GIVEN(given), {}, PASTOR_MEMBER(RoundSettings, merged, of.merged)}
#define PASTOR_SANDBOX(name) PASTOR_ROUND(sandbox.name, containment.sandbox.name)
// NOLINTEND(bugprone-macro-parentheses)
// clang-format on

namespace pastor::settings {
namespace {

constexpr unsigned kAnyLayer = kDefaults | kFlock | kMachine | kJob | kTask;
constexpr unsigned kAnyButMachine = kDefaults | kFlock | kJob | kTask;
/// In a job these keys are templates, which `read_job` reads.
constexpr unsigned kAnyButJob = kDefaults | kFlock | kMachine | kTask;

// Each row is: key, members, type, layers; then how it merges, what a later round does, what
// `task describe` shows, and its flag. Keys are read, and their problems reported, in this order.
// clang-format off
constexpr Row kRows[] = {
    {"agent", PASTOR_HEAD(agent, agent), kAgentName, kAnyLayer,
     merge::machine_over_flock, later::keep, Shows::origin,
     {"--agent NAME...", "claude, codex, opencode, gemini, cursor, shell, or one from pastor.toml",
      true}},
    // A layer's arguments count only for that layer's agent.
    {"agent_args", PASTOR_HEAD(agent_args, agent_args), kTextList, kAnyLayer,
     merge::where_used, later::keep, Shows::origin_if_set,
     {"--agent-arg ARG...", "An argument for the agent; may repeat"}},
    {"model", PASTOR_HEAD(model, model), kModelName, kAnyButJob,
     merge::flock_over_machine, later::keep, Shows::origin,
     {"--model NAME...", "A model from pastor.toml", true}},
    // `resolve_again` also adds the restrictions of the profile that the task would get today.
    {"profile", PASTOR_HEAD(profile, profile), kProfileName, kAnyLayer,
     merge::flock_over_machine, later::keep, Shows::origin,
     {"--profile NAME", "review, develop, unrestricted, or a profile from pastor.toml", true}},
    {"priority", PASTOR_LAYER(priority), choice_of<Priority>(), kAnyButJob,
     merge::flock_over_machine, later::keep, Shows::nothing,
     {"--priority LEVEL", "low, normal, high or critical", true}},
    {"env", PASTOR_ROUND(env, env), kEnvironment, kDefaults | kFlock | kMachine,
     merge::by_name, later::take_todays, Shows::nothing},
    {"agents", PASTOR_LAYER(agents), kTextTable, kDefaults | kFlock | kMachine,
     merge::where_used, later::keep, Shows::nothing},
    {"fallback", PASTOR_HEAD(fallback, fallback), kModelNames, kAnyLayer,
     merge::machine_over_flock, later::take_todays, Shows::origin,
     {"--fallback MODELS", "Models to move to at a usage limit, parted by commas"}},
    {"age_after", PASTOR_LAYER(age_after), kDurationOrNever, kDefaults | kFlock,
     merge::where_used, later::take_todays, Shows::nothing},
    {"silent_after", PASTOR_ROUND(silent_after, silent_after), kDurationOrNever, kDefaults | kFlock,
     merge::flock_over_machine, later::keep, Shows::origin},
    {"allowed_agents", PASTOR_LAYER(allowed_agents), kAgentNames, kDefaults | kFlock,
     merge::where_used, later::take_todays, Shows::nothing},
    {"writable", PASTOR_ROUND(writable, writable), kRootedPaths, kDefaults | kFlock,
     merge::append, later::intersect, Shows::nothing},
    {"timeout", PASTOR_ROUND(timeout, timeout), kDuration, kAnyButMachine,
     merge::flock_over_machine, later::keep_unless_task_sets, Shows::origin,
     {"--timeout DURATION", "Stop it after this much running time, such as 1h30m"}},
    {"summary", PASTOR_ROUND(summary, summary), choice_of<SummaryPolicy>(), kAnyButMachine,
     merge::flock_over_machine, later::keep, Shows::origin,
     {"--summary POLICY", "ask, require or off"}},

    {"allow", PASTOR_ROUND(allow, lists.allow), kPatterns, kAnyButMachine,
     merge::add_rules, later::take_todays, Shows::nothing,
     {"--allow PATTERN...", "Also allow this, unless it is denied; may repeat"}},
    {"deny", PASTOR_ROUND(deny, lists.deny), kPatterns, kAnyButMachine,
     merge::add_rules, later::add_up, Shows::nothing,
     {"--deny PATTERN...", "Also deny this, such as 'Bash(git push:*)'; may repeat"}},
    {"ask", PASTOR_ROUND(ask, lists.ask), kPatterns, kAnyButMachine,
     merge::add_rules, later::add_up, Shows::nothing,
     {"--ask PATTERN...",
      "Also need a person's approval for this; under a profile, add --approvals risky"}},
    {"approvals", PASTOR_ROUND(approvals, oversight.approvals),
     choice_of<Approvals>(read_approvals), kAnyButMachine,
     merge::add_up, later::add_up, Shows::origin,
     {"--approvals POLICY", "risky, auto, all or refuse: what a person is asked about"}},
    {"guard", PASTOR_ROUND(guard, oversight.guard_required),
     choice_of<GuardPolicy>(), kAnyButMachine,
     merge::any_requires, later::strongest, Shows::nothing,
     {"--guard POLICY", "auto, or required to run only where every wall can be raised"}},
    {"approval_timeout", PASTOR_ROUND(approval_timeout, oversight.approval_timeout),
     kApprovalTimeout, kAnyButMachine,
     merge::lowest, later::lowest, Shows::nothing},
    {"pass_env", PASTOR_ROUND(pass_env, pass_env), kVariableNames, kAnyButMachine,
     merge::narrow_variables, later::intersect, Shows::origin,
     {"--pass-env NAME...",
      "Of the secret variables that its flock passes, only this; may repeat"}},

    {"isolation", PASTOR_ROUND(isolation, containment.level),
     choice_of<Isolation>(), kAnyButMachine,
     merge::strongest, later::strongest, Shows::origin,
     {"--isolation LEVEL", "none, worktree, clone, sandbox, container or vm; the strongest wins"}},
    {"no_touch", PASTOR_ROUND(no_touch, containment.no_touch), kPaths, kAnyButMachine,
     merge::add_up, later::add_up, Shows::nothing},
    {"mcp", PASTOR_ROUND(mcp, mcp), kServerNames, kAnyButMachine,
     merge::narrow, later::narrow, Shows::value_if_set,
     {"--mcp NAME...", "Of the MCP servers that its flock grants, only this; may repeat"}},
    {"agent_setup", PASTOR_ROUND(agent_setup, agent_setup), choices_of<AgentSetup>(),
     kAnyButMachine, merge::narrow, later::take_todays},
    {"strangers_get", PASTOR_LAYER(strangers_get), choices_of<RepoGrant>(), kFlock,
     merge::where_used, later::take_todays, Shows::nothing},
    {"max_repo_cache", PASTOR_ROUND(max_repo_cache, max_repo_cache), kSize, kDefaults | kMachine,
     merge::machine_over_flock, later::take_todays},
    {"check", PASTOR_HEAD(check, checks), kCommands, kJob | kTask,
     merge::add_up, later::add_up, Shows::value_if_set,
     {"--check CMD...", "Run this on its change, in a fresh workspace; it must pass. May repeat"}},
    {"check_timeout", PASTOR_HEAD(check_timeout, check_timeout), kDuration, kAnyButMachine,
     merge::flock_over_machine, later::take_todays, Shows::value_if_set,
     {"--check-timeout DURATION", "How long its checks may take together (30m)"}},
    {"review", PASTOR_HEAD(review, review), kAgentName, kJob | kTask,
     merge::flock_over_machine, later::keep, Shows::value_if_set,
     {"--review AGENT", "Have this agent read its change; it must approve", true}},
    {"attempts", PASTOR_HEAD(attempts, attempts), number_from(1, kMostAttempts), kAnyButMachine,
     merge::flock_over_machine, later::take_todays, Shows::value_if_set,
     {"--attempts COUNT", "How many rounds the agent gets to pass its checks and review (3)"}},
    // A later round has today's sizes, so that a task which ran out of memory can go on.
    {"sandbox.cpus", PASTOR_SANDBOX(cpus), number_from(1), kAnyButMachine,
     merge::narrow, later::take_todays, Shows::nothing},
    {"sandbox.disk", PASTOR_SANDBOX(disk), kSize, kAnyButMachine,
     merge::narrow, later::take_todays, Shows::nothing},
    {"sandbox.engine", PASTOR_SANDBOX(engine), choice_of<Engine>(), kAnyButMachine,
     merge::narrow, later::take_todays, Shows::nothing},
    {"sandbox.env", PASTOR_SANDBOX(env), kVariableNames, kAnyButMachine,
     merge::narrow, later::narrow, Shows::nothing},
    {"sandbox.home", PASTOR_SANDBOX(home), kName, kAnyButMachine,
     merge::narrow, later::narrow, Shows::nothing},
    {"sandbox.image", PASTOR_SANDBOX(image), kImage, kAnyButMachine,
     merge::narrow, later::take_todays, Shows::nothing},
    {"sandbox.max_sandboxes", PASTOR_SANDBOX(max_sandboxes), number_from(1), kAnyButMachine,
     merge::narrow, later::take_todays, Shows::nothing},
    {"sandbox.memory", PASTOR_SANDBOX(memory), kSize, kAnyButMachine,
     merge::narrow, later::take_todays, Shows::nothing},
    {"sandbox.network", PASTOR_SANDBOX(network), kHosts, kAnyButMachine,
     merge::narrow, later::narrow, Shows::nothing},
    {"sandbox.pids", PASTOR_SANDBOX(pids), number_from(8), kAnyButMachine,
     merge::narrow, later::take_todays, Shows::nothing},
    {"sandbox.read_only", PASTOR_SANDBOX(read_only), kRootedPaths, kAnyButMachine,
     merge::narrow, later::narrow, Shows::nothing},

    {"budget", PASTOR_HEAD(limits.budget, limits.budget), kBudget, kAnyButMachine,
     merge::lowest, later::take_todays, Shows::origin_if_set,
     {"--budget DOLLARS", "Stop it once its model has cost this much; the lowest budget wins"}},
    {"max_tokens", PASTOR_HEAD(limits.max_tokens, limits.max_tokens),
     number_from(1, 2'000'000'000), kAnyButMachine,
     merge::lowest, later::take_todays, Shows::origin_if_set,
     {"--max-tokens COUNT", "Likewise by tokens, not counting cache reads"}},
    {"max_turns", PASTOR_HEAD(limits.max_turns, limits.max_turns), number_from(1), kAnyButMachine,
     merge::lowest, later::take_todays, Shows::origin_if_set,
     {"--max-turns COUNT", "Likewise by replies of its model"}},
};
// clang-format on

}  // namespace

std::span<const Row> rows() { return kRows; }

}  // namespace pastor::settings
