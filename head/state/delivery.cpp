#include "head/state/delivery.hpp"

#include "core/api/events.hpp"
#include "core/base/json.hpp"
#include "core/jobs/comment_text.hpp"
#include "core/jobs/item_origin.hpp"
#include "core/jobs/job.hpp"
#include "core/tasks/input.hpp"
#include "head/state/outbox.hpp"
#include "head/state/pull_text.hpp"
#include "head/state/threads.hpp"

namespace pastor::delivery {
namespace {

/// The task's open pull request, if this delivery is for that one.
std::optional<Thread> pull_to_update(Ledger& ledger, const Task& task,
                                     const PendingDelivery& pending) {
    const Destination& destination = pending.destination.value();
    auto thread = threads::open_pull_of(ledger, task.id);
    const bool is_meant =
        thread && destination.as == Delivery::pr &&
        thread->repo.key() == destination.repo().key() &&
        (pending.branch == task.branch() || pending.branch == thread->pull.value().branch);
    return is_meant ? thread : std::nullopt;
}

PullDetails details_of(Ledger& ledger, const Task& task, const Destination& destination) {
    PullDetails details{pull_text::proof_of(ledger, task), pull_text::status_of(task),
                        issue_of(ledger.store(), task.id)};
    if (const auto parent = threads::open_pull_of(ledger, task.from.value_or(0));
        parent && parent->repo.key() == destination.repo().key()) {
        details.parent = {parent->pull.value().branch, task.workspace.value().checkout.base};
    }
    return details;
}

}  // namespace

std::optional<std::string> stranger_behind(Store& store, const Task& task) {
    const auto source = store.source(task.id);
    return source ? parse_json(source->reply_to).get<ItemOrigin>().stranger
                  : task.request->stranger;
}

std::optional<LinkedIssue> issue_of(Store& store, TaskId task) {
    const auto source = store.source(task);
    if (!source) {
        return std::nullopt;
    }
    const auto origin = parse_json(source->reply_to).get<ItemOrigin>();
    const Json item = parse_json(source->item);
    // A mention may have given it a pull request as its item.
    if (origin.connector != kIssuesConnector || item.contains("head_sha")) {
        return std::nullopt;
    }
    return LinkedIssue{forge_repo_in(origin.config), count_at(item, "number"),
                       text_at(item, "url")};
}

bool may_be_steered(Ledger& ledger, const Task& task) {
    const auto job = ledger.find_job(task.job);
    return stranger_behind(ledger.store(), task) &&
           !(job && contains(job->deliver_unread, name_of(Unread::strangers)));
}

std::optional<Destination> due_to(Ledger& ledger, const Task& task) {
    if (!task.has_passed() || !task.is_verified() || !task.workspace ||
        task.workspace->state != Workspace::State::changed || task.workspace->changes.tip.empty()) {
        return std::nullopt;
    }
    const auto thread = threads::open_pull_of(ledger, task.id);
    if (thread && (thread->is_followed() || thread->owed)) {
        return Destination{Delivery::pr, thread->repo.url, thread->repo.api_url};
    }
    return task.request->deliver;
}

void queue_push(Ledger& ledger, const Task& task) {
    const Workspace& workspace = task.workspace.value();
    const PendingDelivery pending = workspace.pending.value();
    Destination destination = pending.destination.value();
    PullDetails details = details_of(ledger, task, destination);
    if (const auto thread = pull_to_update(ledger, task, pending)) {
        const OwnPull& pull = thread->pull.value();
        details.built_on = pull.built_on;
        if (!pending.by) {
            destination.pull = {};  // What people have edited since stays as it is.
            details.side_branch =
                fmt::format("{}-aside-{:.7}", default_branch_of(task.id), workspace.changes.tip);
        }
        destination.pull.number = thread->number;
    }

    OutboxEntry entry;
    entry.kind = OutboxKind::push;
    entry.connector = kForgeConnector;
    entry.job = task.job == kManualJob ? std::nullopt : std::optional(task.job);
    entry.task = task.id;
    entry.url = destination.url;
    entry.asked_by = pending.by;
    entry.input = json_line(
        {{"item", {{"url", destination.url}}},
         {"destination", destination},
         {"branch", pending.branch},
         {"by", pending.by},
         {"any_free_branch", !task.request->branch && pending.branch == task.branch()},
         {"ref", task.request->ref},
         {"base", task.foundation()},
         {"tip", workspace.changes.tip},
         {"title", destination.pull.title.value_or(pull_text::title_of(ledger, task))},
         {"body", destination.pull.body.value_or(pull_text::description_of(ledger, task))},
         {"details", details},
         {"marker", new_comment_marker()}});
    outbox::add(ledger, std::move(entry));
}

std::optional<OutboxEntry> stuck_push_of(Ledger& ledger, const Task& task) {
    auto push = ledger.job_store().unsettled_push(task.id);
    return push && push->state != OutboxState::pending && !push->asked_by ? push : std::nullopt;
}

Strings allowed_unread(Ledger& ledger, const OutboxEntry& push, const Job* job) {
    if (push.reviewed || push.asked_by) {
        const auto all = names(Unread{});
        return {all.begin(), all.end()};
    }
    Strings allowed = job != nullptr ? job->deliver_unread : Strings{};
    if (threads::open_pull_of(ledger, push.task.value())) {
        allowed.push_back(
            name_of(Unread::outside_code));  // What it builds on is on a branch by now.
    }
    return allowed;
}

std::optional<std::string> reason_to_review(Ledger& ledger, const OutboxEntry& push,
                                            const Job* job) {
    const Task task = ledger.task(push.task.value());
    const Strings allowed = allowed_unread(ledger, push, job);
    Strings reasons;
    if (task.workspace.value().changes.has_secrets && !push.reviewed) {
        reasons.emplace_back("its change may hold a secret");
    }
    if (const auto why = stranger_behind(ledger.store(), task);
        why && !contains(allowed, name_of(Unread::strangers))) {
        reasons.push_back(fmt::format("a stranger may have steered it ({})", clip(*why, 200)));
    }
    if (const std::string ref = task.request->ref.value_or("HEAD");
        ref != "HEAD" && !contains(allowed, name_of(Unread::outside_code))) {
        reasons.push_back("it builds on outside code, " + ref);
    }
    return reasons.empty() ? std::nullopt : std::optional(join(reasons, ", and "));
}

void hold_for_review(Ledger& ledger, OutboxEntry& push, const std::string& reason) {
    const TaskId id = push.task.value();
    push.state = OutboxState::review;
    push.attempts = 0;
    push.error = fmt::format(
        "{}, so the push waits for `pastor outbox send {}`; read `pastor task diff {}` first",
        reason, push.id, task_name(id));
    const Task task = ledger.apply(id, input::HoldPush{push.error});
    ledger.record(EventType::outbox_review, task, api::ReviewDetail{push.id, push.error.value()});
}

void release(Ledger& ledger, OutboxEntry& push) {
    push.reviewed = true;
    ledger.apply(push.task.value(), input::HoldPush{});
}

}  // namespace pastor::delivery
