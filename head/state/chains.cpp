#include "head/state/chains.hpp"

#include <fmt/core.h>

#include "core/base/error.hpp"
#include "core/tasks/input.hpp"
#include "core/tasks/untrusted.hpp"
#include "head/state/delivery.hpp"
#include "head/state/leases.hpp"
#include "head/state/reviews.hpp"
#include "head/state/workspaces.hpp"

namespace pastor::chains {
namespace {

/// How one parent stands, for one child.
struct Standing {
    enum class Kind { ready, coming, stuck, lost };
    Kind kind;
    std::string why = {};
};
using Kind = Standing::Kind;

/// A read-only profile spells its mode out as denies of these. They say that the parent was only
/// to read, as for a plan, and not that nobody after it may write.
bool only_states_mode(const Setup& setup, const Rule& rule) {
    return setup.mode == Mode::read_only && rule.from.starts_with("profile ") &&
           contains(std::array{"Edit", "Write", "NotebookEdit"}, rule.pattern);
}

Lists rules_to_inherit(const Task& parent) {
    Lists rules{{}, parent.setup->lists.deny, parent.setup->lists.ask};
    std::erase_if(rules.deny,
                  [&](const Rule& rule) { return only_states_mode(*parent.setup, rule); });
    return rules;
}

/// Code that was written inside a sandbox gains nothing by being handed on.
Isolation least_isolation_after(const Task& parent) {
    const Isolation level = parent.setup->containment.level;
    return level == Isolation::none ? level
                                    : std::clamp(level, Isolation::clone, Isolation::sandbox);
}

/// Whether the parent's result lets any child start.
Standing standing_of_result(const Task& parent) {
    const std::string name = task_name(parent.id);
    if (parent.state() == State::closed && !end_of(parent.status)->had_passed) {
        return {Kind::lost, name + " was closed"};
    }
    if (parent.live()) {
        return {Kind::coming};
    }
    if (parent.has_passed() || parent.state() == State::closed) {
        return {Kind::ready};
    }
    if (parent.state() == State::done) {
        return {Kind::stuck,
                fmt::format("{0} ended, and its summary says {1}; continue it with `pastor task "
                            "send {0}`, or accept it with `pastor task done {0} --summary done`",
                            name, name_of(parent.summary.value().outcome))};
    }
    return {Kind::stuck, fmt::format("{} {}; resume, retry or close it", name,
                                     parent.state() == State::stale ? "timed out" : "failed")};
}

/// Whether the child can have the parent's change. Asks for its bundle if that is what it takes.
Standing standing_of_change(Ledger& ledger, const Task& child, const Task& parent) {
    const std::string name = task_name(parent.id);
    if (!parent.workspace) {
        return {Kind::ready};
    }
    const Workspace& workspace = *parent.workspace;
    if (workspace.state == Workspace::State::discarded) {
        return {Kind::lost, name + " was discarded"};
    }
    if (workspace.state == Workspace::State::open) {
        return {
            Kind::stuck,
            fmt::format("the change of {0} was not collected; `pastor task keep {0}` tries again",
                        name)};
    }
    if (!parent.change() || workspace.has_bundle || child.lease) {
        return {Kind::ready};
    }
    const bool has_machine = leases::has_machine(ledger.board(), parent);
    if (has_machine && !workspace.no_bundle && !workspace.is_released()) {
        workspaces::fetch_bundle(ledger, parent);
        return {Kind::coming};
    }
    if (!parent.lease && child.request->machine.value_or(*parent.machine) == parent.machine) {
        return {Kind::ready};
    }
    return {Kind::stuck,
            fmt::format("the change of {} cannot leave {}: {}", name, parent.machine.value(),
                        workspace.no_bundle.value_or("the head has no copy of it"))};
}

std::string handover_of(const Task& parent, bool has_change) {
    std::string text = fmt::format(
        "This task goes on from {}, {}.", task_name(parent.id),
        has_change ? "whose work is in your workspace already" : "which changed no file");
    if (parent.summary && !parent.summary->text.empty()) {
        text += " " + quote_untrusted("Its summary", parent.summary->text);
    }
    return text;
}

/// One pass over the tasks that wait. A thousand children of one parent read it only once.
class Pass {
public:
    explicit Pass(Ledger& ledger) : ledger_(ledger) {}

    void revisit(TaskId id) {
        const Task* task = ledger_.board().live.find(id);
        if (task == nullptr) {
            return;
        }
        if (std::holds_alternative<status::AwaitingReview>(task->status)) {
            reviews::advance(ledger_, Task(*task));
        } else if (std::holds_alternative<status::AwaitingTasks>(task->status)) {
            revisit_child(Task(*task));
        }
        finished_.erase(id);
    }

private:
    /// Null if it has been pruned. It is good until that task next changes.
    const Task* find(TaskId id) {
        if (const Task* live = ledger_.board().live.find(id)) {
            return live;
        }
        auto [entry, is_new] = finished_.try_emplace(id);
        if (is_new) {
            entry->second = ledger_.store().task(id);
        }
        return entry->second ? &*entry->second : nullptr;
    }

    Standing standing_of(const Task& child, TaskId id) {
        const Task* parent = find(id);
        if (parent == nullptr) {
            // Only one that was ready can have been pruned, and then its change has gone too.
            return child.from == id ? Standing{Kind::lost, task_name(id) + " was pruned"}
                                    : Standing{Kind::ready};
        }
        // A reviewer or a person's command takes the change as it is.
        Standing result = child.is_helper() ? Standing{Kind::ready} : standing_of_result(*parent);
        if (result.kind != Kind::ready || child.from != id) {
            return result;
        }
        const bool was_wanted = parent->workspace && parent->workspace->wants_bundle;
        Standing change = standing_of_change(ledger_, child, Task(*parent));
        if (change.kind == Kind::coming && !was_wanted) {
            finished_.erase(id);
        }
        return change;
    }

    void revisit_child(const Task& child) {
        const auto& before = std::get<status::AwaitingTasks>(child.status);
        status::AwaitingTasks now;
        // One that was ready may have been continued since, so at the end all are looked at again.
        for (const auto* parents : {&before.parents, &child.after}) {
            for (const TaskId id : *parents) {
                const Standing standing = standing_of(child, id);
                if (standing.kind == Kind::lost ||
                    (standing.kind == Kind::stuck && child.is_helper())) {
                    ledger_.apply(child.id, input::Finish{child.is_helper() ? EndState::failed
                                                                            : EndState::closed,
                                                          standing.why});
                    return;
                }
                if (standing.kind != Kind::ready) {
                    now.parents.push_back(id);
                }
                if (standing.kind == Kind::stuck && !now.obstacle) {
                    now.obstacle = "waits, since " + standing.why;
                }
            }
            if (!now.parents.empty() || before.parents == child.after) {
                break;
            }
        }
        if (now.parents.empty()) {
            release(child);
        } else if (now != before) {
            ledger_.apply(child.id, input::AwaitTasks{std::move(now)});
        }
    }

    void release(const Task& child) {
        input::Release release;
        if (child.from) {
            const Task& parent = *find(*child.from);
            const auto change = parent.change();
            release.start = change ? change : parent.start;
            if (!change && parent.start) {
                ledger_.store().share_start_bundle(child.id, parent.id);
            } else if (change && parent.workspace.value().has_bundle) {
                ledger_.store().hold_start_bundle(child.id, *change);
            } else if (change) {
                release.pin = parent.machine;
            }
            if (release.start && !child.is_helper()) {
                release.start = release.start->as_base();
            }
            release.handover =
                child.is_helper() ? "" : handover_of(parent, release.start.has_value());
            release.rules = rules_to_inherit(parent);
            release.isolation = least_isolation_after(parent);
        }
        ledger_.apply(child.id, release);
    }

    Ledger& ledger_;
    std::map<TaskId, std::optional<Task>> finished_;
};

void inherit_repo(const Config& config, const Task& parent, Request& request) {
    const Request& theirs = *parent.request;
    const auto place = [&](const std::optional<std::string>& repo) {
        return repo ? expand_home(actions::repo_key(*repo), config.home) : "";
    };
    // The repo that the user happened to be in is no choice of theirs.
    if (request.repo && !request.is_heads_repo && place(request.repo) != place(theirs.repo)) {
        throw Error("usage_error",
                    "it starts from {}, whose repo is {}; leave out --repo, or use --after",
                    task_name(parent.id), theirs.repo.value_or("none"));
    }
    if (request.ref && request.ref != theirs.ref) {
        throw Error("usage_error", "give either --from or a ref to start from");
    }
    request.repo = theirs.repo;
    request.is_heads_repo = theirs.is_heads_repo;
    request.commit = theirs.commit;
    request.ref = theirs.ref;
}

}  // namespace

void inherit(const Config& config, const Task& parent, actions::Submission& child) {
    Request& request = child.request;
    const Isolation level = parent.setup->containment.level;
    if (level == Isolation::none && parent.request->repo && parent.setup->mode != Mode::read_only) {
        throw Error(
            "no_workspace",
            "{} works in place, so its change is not known; use --after, or run it with --worktree",
            task_name(parent.id));
    }
    inherit_repo(config, parent, request);
    if (!request.flock && !request.machine) {
        request.flock = parent.flock;
    }
    Layer& layer = request.layer;
    if (const Isolation least = least_isolation_after(parent);
        least > layer.isolation.value_or(Isolation::none)) {
        layer.isolation = least;
    }
    layer.no_touch = joined_without_repeats(layer.no_touch, parent.setup->containment.no_touch);
    // With these, the parent or its job has taken less than its flock grants.
    for (const auto list : {&SandboxLayer::network, &SandboxLayer::env, &SandboxLayer::read_only}) {
        if (!(layer.sandbox.*list)) {
            layer.sandbox.*list = parent.request->layer.sandbox.*list;
        }
    }
    request.needs_containment = request.needs_containment || parent.request->needs_containment;
    request.stranger = parent.request->stranger;
    child.inherited = rules_to_inherit(parent);
}

void link(Ledger& ledger, actions::Submission& child) {
    if (child.after.size() > kMostParents) {
        throw Error("too_large", "a task may come after {} others", kMostParents);
    }
    for (const TaskId id : child.parents()) {
        const Task parent = ledger.task(id);
        const bool is_discarded = child.from == id && parent.was_discarded();
        if (parent.is_helper() || is_discarded || standing_of_result(parent).kind == Kind::lost) {
            throw Error("task_not_live", "{} {}, so nothing can come after it", task_name(id),
                        parent.is_helper() ? "only serves another task"
                        : is_discarded     ? "was discarded"
                                           : "was closed");
        }
        if (child.from == id) {
            inherit(ledger.config(), parent, child);
            child.request.stranger = delivery::stranger_behind(ledger.store(), parent);
        }
    }
}

void advance(Ledger& ledger) {
    // In a loop, since closing the first of a long chain closes them all.
    for (auto ids = ledger.take_tasks_to_revisit(); !ids.empty();
         ids = ledger.take_tasks_to_revisit()) {
        Pass pass(ledger);
        for (const TaskId id : ids) {
            pass.revisit(id);
        }
    }
}

void follow_retry(Ledger& ledger, TaskId parent, TaskId retry) {
    const auto& dependents = ledger.board().index.dependents();
    for (const TaskId child :
         dependents.contains(parent) ? dependents.at(parent) : std::set<TaskId>{}) {
        if (!ledger.board().live.at(child).is_helper()) {
            ledger.apply(child, input::FollowRetry{parent, retry});
        }
    }
}

std::vector<TaskId> finished_parents(const Board& board) {
    std::set<TaskId> ids;
    for (const auto& [parent, children] : board.index.dependents()) {
        ids.insert(parent);
        for (const TaskId child : children) {
            ids.insert(board.live.at(child).from.value_or(parent));
        }
    }
    std::erase_if(ids, [&](TaskId id) { return board.live.contains(id); });
    return {ids.begin(), ids.end()};
}

}  // namespace pastor::chains
