#pragma once

#include "core/protocol/plan.hpp"
#include "core/tasks/workspace.hpp"

namespace pastor {

struct Config;
struct Flock;
struct Machine;

/// What a person or a job asked for, apart from the prompt.
struct Request {
    std::optional<std::string> flock;
    std::optional<std::string> machine;
    std::optional<std::string> repo;
    std::optional<std::string> branch;
    /// What to start from, in place of the default branch. It counts as outside code.
    std::optional<std::string> ref;
    /// `repo` is the one on the head's computer that the user was in, and `commit` was its HEAD.
    bool is_heads_repo = false;
    std::optional<std::string> commit;
    /// The slash command whose arguments the prompt is.
    std::optional<std::string> command;
    /// Where a job's finished change goes.
    std::optional<Destination> deliver;
    Strings tags;
    Layer layer;
    /// What `layer` is called among the origins: "task", or "job NAME".
    std::string origin = "task";
    /// A stranger wrote part of the prompt, so it may run only where it is contained.
    bool needs_containment = false;
    /// It builds on a task that a stranger may have steered, for this reason.
    std::optional<std::string> stranger;
    /// It was submitted to a declared fleet, so the implicit `local` never takes it.
    bool needs_declared_machine = false;
    /// The kind of agent that the prompt was built for. Prose must never reach a shell.
    std::optional<std::string> kind;
    bool interactive = false;

    bool operator==(const Request&) const = default;
};
PASTOR_JSON(Request);

/// A request settled against the config for one machine: its settings, and what follows from them.
struct Setup : Settings {
    std::string kind;
    Strings command;
    bool interactive = false;
    /// Whether its agent can be told why its change was rejected. A script would run those words.
    bool takes_feedback = false;
    /// Set together, for an agent that reaches its model through the head.
    std::optional<std::string> provider;
    std::optional<ModelApi> api;
    std::optional<std::string> account;
    Strings model_args;
    /// Whether its flock has a `daily_budget`.
    bool has_daily_budget = false;
    /// Set exactly when there is a profile.
    std::optional<Mode> mode;
    /// Whether its sandbox or its machine lets it go without any limit.
    bool may_go_unchecked = false;
    Preparation preparation;

    bool contained() const { return mode == Mode::read_only || containment.enclosed(); }
    /// Whether it has any restriction. One that has none runs without the guard.
    bool guarded() const {
        return mode.value_or(Mode::full) != Mode::full || !lists.deny.empty() ||
               !lists.ask.empty() || !oversight.approvals.empty() || oversight.guard_required ||
               (!containment.no_touch.empty() && !containment.enclosed());
    }
    bool operator==(const Setup&) const = default;
};
/// Without `env`, which may hold keys. Each round takes that from the config anew.
PASTOR_JSON(Setup);

/// All of a setup's walls and rules, for a script, with nothing that is its agent's.
Setup without_agent(Setup setup);

/// The named flock, else the pinned machine's, else the default one.
const Flock& choose_flock(const Config& config, const Request& request);

struct RankedPriority {
    Priority priority;
    std::string from;
};
RankedPriority choose_priority(const Config& config, const Flock& flock, const Request& request);

/// The lists of the defaults, the flock and the task: those that no choice of profile removes.
Lists standing_lists(const Config& config, const Flock& flock, const Request& request);

/// The variables that the machine, the flock and the defaults give to any agent.
StringMap shared_env(const Config& config, const Flock& flock, const Machine& machine);

/// Throws an `Error` when the request cannot run on `machine` as it asks. A task that
/// `began_in_place` is not moved to a workspace for a set-up that its repo has gained since.
Setup resolve(const Config& config, const Flock& flock, const Machine& machine,
              const Request& request, bool began_in_place = false);

/// The setup for a later round. Each setting's row says what it keeps and what it takes from
/// today's config.
Setup resolve_again(const Config& config, const Flock& flock, const Machine& machine,
                    Request request, Setup earlier);

}  // namespace pastor
