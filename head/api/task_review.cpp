#include "core/api/task_review.hpp"

#include "core/store/search_store.hpp"
#include "head/api/destination.hpp"
#include "head/api/operation.hpp"
#include "head/api/task_queries.hpp"
#include "head/state/actions.hpp"
#include "head/state/following.hpp"
#include "head/state/planning.hpp"
#include "head/state/pull_text.hpp"
#include "head/state/workspace_rules.hpp"
#include "head/views/fleet.hpp"

namespace pastor::api {
namespace {

constexpr std::size_t kShownPromptChars = 50'000;
constexpr int kMostSteps = 50;

/// An offer is made by asking the action's own check, so the two cannot drift apart.
bool passes(const std::function<void()>& check) {
    try {
        check();
        return true;
    } catch (const Error&) {
        return false;
    }
}

Strings limits_reached_by(const Board& board, const Task& task) {
    const Limits limits = forecast(board, task).setup->limits;
    Strings keys;
    for (const auto& [key, alone] : {std::pair{"budget", Limits{limits.budget, {}, {}}},
                                     std::pair{"max_tokens", Limits{{}, limits.max_tokens, {}}},
                                     std::pair{"max_turns", Limits{{}, {}, limits.max_turns}}}) {
        if (alone.reached_by(task.counted())) {
            keys.emplace_back(key);
        }
    }
    return keys;
}

void offer_decisions(Call& call, const Task& task, bool takes_bundle, TaskOffers& offers) {
    Ledger& ledger = call.ledger;
    const Workspace& workspace = task.workspace.value();
    const auto can_keep = [&](PendingDelivery way) {
        way.with_untracked = true;
        return !workspace.pending &&
               passes([&] { workspaces::require_can_keep(ledger, task, way); }) &&
               (workspace.state == Workspace::State::open || !workspaces::objection_to(task, way));
    };
    const bool goes_back = takes_bundle && runs_on_copy(ledger.board(), task);
    offers.discard = passes([&] { workspaces::require_can_discard(ledger, task); });
    offers.branch = workspace.state != Workspace::State::kept &&
                    can_keep({goes_back ? std::nullopt : std::optional(task.branch()), {}});
    offers.untracked = workspaces::has_many_untracked(workspace);
    offers.pull =
        (workspace.state != Workspace::State::kept || !ledger.threads().pull_of(task.id)) &&
        can_keep({task.branch(), Destination{}});
    if (offers.pull) {
        offers.pull_title = pull_text::title_of(ledger, task);
        offers.follow = passes([&] { following::require_can_follow(task); });
        passes([&] { offers.pull_to = destination_for(call, task, std::nullopt).url; });
    }
}

TaskOffers offers_for(Call& call, const Task& task, bool takes_bundle) {
    Ledger& ledger = call.ledger;
    TaskOffers offers{
        .stop = !task.finished(),
        .retry = passes([&] { actions::require_can_retry(task); }),
        .send = passes([&] { actions::require_can_send(ledger, task); }),
        .resume = passes([&] { actions::require_can_resume(ledger, task); }),
        .sandbox = passes([&] { actions::require_can_sandbox(ledger.board(), task); })};
    if (offers.resume && task.finished()) {
        offers.spent = limits_reached_by(ledger.board(), task);
    }
    if (const auto* held = std::get_if<status::AwaitingTrust>(&task.status)) {
        offers.trust = held->machines;
    }
    if (task.workspace && replaceable_push(call, task.id)) {
        Task taken_back = task;
        taken_back.workspace.value().state = Workspace::State::changed;
        offer_decisions(call, taken_back, takes_bundle, offers);
        offers.discard = false;
    } else if (task.workspace) {
        offer_decisions(call, task, takes_bundle, offers);
    }
    return offers;
}

/// Follows the links both ways, the nearest first.
void add_chain(Ledger& ledger, TaskReviewRow& view) {
    SearchStore index(ledger.store());
    index.catch_up(kPage);
    std::map<TaskId, ChainStep> steps;
    for (std::deque<TaskId> next{view.id}; !next.empty() && !view.chain_is_cut; next.pop_front()) {
        const auto task =
            steps.contains(next.front()) ? std::nullopt : ledger.find_task(next.front());
        view.chain_is_cut = task && std::ssize(steps) == kMostSteps;
        if (!task || view.chain_is_cut) {
            continue;
        }
        steps[task->id] = {task->id, task->title, task->state(), task->after, task->from};
        const auto children = index.find({{.all = true}, {}, {}, {}, false, task->id});
        next.insert(next.end(), task->after.begin(), task->after.end());
        next.insert(next.end(), children.begin(), children.end());
    }
    if (steps.size() > 1) {
        for (auto& [id, step] : steps) {
            view.chain.push_back(std::move(step));
        }
    }
}

TaskReviewRow task_review(Call& call, const TaskReview& request) {
    Store& store = call.ledger.store();
    const Task task = call.ledger.task(request.id);
    TaskReviewRow view{task_describe(call, {task.id, true, true})};
    view.offers = offers_for(call, task, request.takes_bundle);
    if (const auto push = call.ledger.job_store().unsettled_push(task.id);
        push && view.workspace && !view.workspace->error) {
        view.workspace->error = push->error;
    }
    view.requests = approvals_view(task);
    for (int round = 1; round <= std::max(task.last_round, task.round.number); ++round) {
        const std::string text = store.prompt(task.id, round, kShownPromptChars + 1);
        const std::string_view shown = first_chars(text, kShownPromptChars);
        view.prompts.push_back({round, std::string(shown), shown.size() < text.size()});
    }
    view.file_count = std::ssize(store.piece_sizes(task.id, Piece::file));
    add_chain(call.ledger, view);
    return view;
}

}  // namespace

Operations task_review_operations() { return {operation(task_review, Effect::reads)}; }

}  // namespace pastor::api
