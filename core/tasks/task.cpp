#include "core/tasks/task.hpp"

#include "core/base/error.hpp"
#include "core/base/overloaded.hpp"

namespace pastor {

namespace {

using Note = std::optional<std::string>;

Note how_to_trust(const Task& task, const Strings& machines) {
    const Strings others(machines.begin() + 1, machines.end());
    return fmt::format("repo not trusted; run: pastor trust add {} {}{}", machines.at(0),
                       shell_quote(task.request->repo.value()),
                       others.empty() ? "" : " (or on " + clip(join(others, ", "), 80) + ")");
}

Note where_it_was_left(const Task& task, const Placement& placement) {
    if (!placement.stranded) {
        return std::nullopt;
    }
    return fmt::format("it was left on {}, which {} no longer leads to", placement.endpoint,
                       task.machine.value());
}

Note what_it_waits_for(const Task& task, const status::Running& running) {
    if (running.placement.stranded) {
        return where_it_was_left(task, running.placement);
    }
    if (const Approval* approval = first_for_person(task.status)) {
        return fmt::format("{}; answer with `pastor task approve {}` or `refuse`",
                           describe(*approval), task_name(task.id));
    }
    if (running.idle) {
        return fmt::format("waits for you in `pastor task attach {}`", task_name(task.id));
    }
    return std::nullopt;
}

}  // namespace

std::string describe(const Approval& approval) {
    const std::string& detail = approval.asked.detail;
    return fmt::format("asks to use {}({}{})", clip(approval.asked.tool, 60),
                       clip(first_line(detail), 80), contains(trim(detail), '\n') ? " …" : "");
}

std::optional<std::string> Task::error() const {
    return std::visit(
        Overloaded{
            [](const status::Queued& queued) { return queued.obstacle; },
            [](const status::Waiting& waiting) { return Note(waiting.why); },
            [&](const status::AwaitingTrust& held) { return how_to_trust(*this, held.machines); },
            [&](const status::Starting& starting) {
                return where_it_was_left(*this, starting.placement);
            },
            [&](const status::Running& running) { return what_it_waits_for(*this, running); },
            [](const status::AwaitingAnswer& asking) { return Note(asking.question); },
            [](const status::AwaitingTasks& chained) { return chained.obstacle; },
            [](const status::AwaitingReview&) { return Note(); },
            [&](const status::Stopping& stopping) {
                const Note left = where_it_was_left(*this, stopping.placement);
                return left ? left : stopping.end.error;
            },
            [](const status::Finished& over) { return over.end.error; },
        },
        status);
}

std::optional<Time> Task::finished_at() const {
    const TaskEnd* end = end_of(status);
    return end != nullptr ? std::optional(end->at) : std::nullopt;
}

bool Task::has_passed() const {
    return state() == State::done && !(summary && is_incomplete(summary->outcome));
}

const std::vector<Approval>& Task::approvals() const {
    static const std::vector<Approval> none;
    return placed() ? placement()->approvals : none;
}

std::optional<Time> Task::silent_since() const {
    return placed() ? placement()->silent_since : std::nullopt;
}

std::string Task::branch() const {
    return request->branch.value_or(workspace && !workspace->checkout.branch.empty()
                                        ? workspace->checkout.branch
                                        : default_branch_of(id));
}

std::optional<Change> Task::change() const {
    if (!workspace || workspace->changes.tip.empty()) {
        return std::nullopt;
    }
    return Change{id, foundation(), workspace->checkout.base, workspace->changes.tip};
}

std::string Task::foundation() const {
    if (start) {
        return start->foundation;
    }
    return workspace ? workspace->checkout.base : "";
}

Strings Task::checks() const {
    return joined_without_repeats(workspace ? workspace->checkout.checks : Strings{},
                                  setup->checks);
}

Strings Task::test_patterns() const {
    return joined_without_repeats(workspace ? workspace->checkout.tests : Strings{},
                                  setup->preparation.repo.recipe.tests);
}

bool Task::is_verified() const {
    return !needs_verifying() || (verification.result == Verification::Result::passed &&
                                  workspace && workspace->changes.tip == verification.tip);
}

Usage Task::total_usage() const {
    return usage.value_or(Usage{}) += verification.review_usage.value_or(Usage{});
}

std::optional<std::string> Task::overspent(const Limits& limits) const {
    const Usage used = counted();
    const auto reached = limits.reached_by(used);
    if (!reached) {
        return std::nullopt;
    }
    const bool counts_unpriced = used.unpriced_tokens > 0 && reached->is_budget;
    const std::string unpriced =
        fmt::format(", counting {} tokens with no known price as {}", used.unpriced_tokens,
                    format_dollars(used.unpriced_usd));
    return fmt::format("it reached its {}{}; continue it with `pastor task resume {} {} N`",
                       reached->limit, counts_unpriced ? unpriced : "", task_name(id),
                       reached->flag);
}

}  // namespace pastor
