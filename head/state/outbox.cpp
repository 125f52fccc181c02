#include "head/state/outbox.hpp"

#include "core/base/json.hpp"
#include "head/state/delivery.hpp"
#include "head/state/notifications.hpp"
#include "head/state/workspaces.hpp"

namespace pastor::outbox {
namespace {

constexpr int kMostOutboxAttempts = 10;
constexpr Seconds kLongestOutboxBackOff{3600};

/// 3 s, 9 s, 27 s and so on: some four hours in all.
Seconds back_off(int attempts) {
    Seconds wait{1};
    for (int count = 0; count < attempts && wait < kLongestOutboxBackOff; ++count) {
        wait *= 3;
    }
    return std::min(wait, kLongestOutboxBackOff);
}

/// Null if the connector no longer has such a step.
const Step* step_for(const Connector& connector, const OutboxEntry& entry) {
    const auto held = [](const std::optional<Step>& step) { return step ? &*step : nullptr; };
    switch (entry.kind) {
        case OutboxKind::comment:
            return held(connector.comment);
        case OutboxKind::hand_back:
            return held(connector.hand_back);
        case OutboxKind::finish:
            return held(connector.finish);
        case OutboxKind::push:
            return held(connector.push);
        case OutboxKind::notification:
            return held(connector.notify);
        case OutboxKind::hook:
            break;
    }
    for (const Hook& hook : connector.hooks) {
        if (hook.step.command == entry.hook) {
            return &hook.step;
        }
    }
    return nullptr;
}

/// Its change is decided on already. In 1.0.0 a push was stored before its entry was settled.
bool was_pushed(Store& store, const OutboxEntry& entry) {
    if (entry.kind != OutboxKind::push) {
        return false;
    }
    const auto task = store.task(entry.task.value());
    return !task || !task->workspace.value().is_undecided();
}

void record_failure_events(Ledger& ledger, const OutboxEntry& entry) {
    const Json detail{{"parcel", entry.id},
                      {"connector", entry.connector},
                      {"task", entry.task},
                      {"error", entry.error}};
    if (entry.kind == OutboxKind::finish && entry.attempts == 1) {
        ledger.record_job(EventType::connector_finish_failed, entry.job, detail);
    }
    // Not for a hook or a notification, which could be the one that listens for this.
    if (entry.state == OutboxState::failed && entry.kind != OutboxKind::hook &&
        entry.kind != OutboxKind::notification) {
        ledger.record_job(EventType::outbox_failed, entry.job, detail);
    }
}

void note_failed_attempt(Ledger& ledger, OutboxEntry& entry, const StepFailure& failure) {
    if (entry.called_off && entry.attempts == 0) {
        return;  // This attempt began before that, so the look is still to come.
    }
    if (failure.kind == StepFailure::Kind::needs_review) {
        return delivery::hold_for_review(ledger, entry, failure.why);
    }
    if (entry.called_off && failure.kind == StepFailure::Kind::needs_fix) {
        entry = drop(ledger, entry.id);
        entry.error = failure.why;
        return;
    }
    if (entry.attempts >= kMostOutboxAttempts || failure.kind == StepFailure::Kind::needs_fix) {
        entry.state = OutboxState::failed;
    }
    if (entry.kind == OutboxKind::notification && entry.asked_by) {
        entry.state = OutboxState::dropped;  // It is a test, and its person is waiting.
    }
    entry.error = failure.why;
    entry.due_at = ledger.now() + std::max(back_off(entry.attempts),
                                           std::min(failure.retry_after, kLongestOutboxBackOff));
    record_failure_events(ledger, entry);
}

OutboxEntry find_unsettled(JobStore& store, std::int64_t id) {
    OutboxEntry entry = find(store, id);
    if (entry.is_settled()) {
        throw Error("already_settled", "entry {} was {} already", id, name_of(entry.state));
    }
    return entry;
}

}  // namespace

std::int64_t add(Ledger& ledger, OutboxEntry entry, std::optional<Time> due_at) {
    entry.created_at = ledger.now();
    entry.due_at = due_at.value_or(ledger.now());
    ledger.job_store().add(entry);
    ledger.note_outbox_change();
    return entry.id;
}

Due due(JobStore& store, const Strings& busy, Time now) {
    Due found;
    for (OutboxEntry& entry : store.lane_heads()) {
        if (contains(busy, entry.lane())) {
            continue;
        }
        if (entry.due_at <= now) {
            found.now.push_back(std::move(entry));
        } else {
            found.next = std::min(entry.due_at, found.next.value_or(entry.due_at));
        }
    }
    return found;
}

void count_attempt(Ledger& ledger, OutboxEntry entry) {
    entry.due_at = ledger.now() + back_off(++entry.attempts);
    entry.forced = false;
    ledger.job_store().save(entry);
}

std::variant<Attempt, Needless, StepFailure> prepare_attempt(Ledger& ledger,
                                                             const OutboxEntry& entry,
                                                             const Connector& connector,
                                                             const Job* job) {
    const Step* step = step_for(connector, entry);
    if (step == nullptr || was_pushed(ledger.store(), entry)) {
        return Needless{};
    }
    if (entry.kind == OutboxKind::notification) {
        const auto message = notifications::message_for(ledger, entry);
        if (!message) {
            return Needless{};
        }
        const Notifier& notifier = ledger.config().notifiers.at(entry.connector);
        Json input = *message;
        if (notifier.command.empty()) {
            input["notifier"] = notifier;
        }
        return Attempt{*step,
                       json_line(input),
                       {{"PASTOR_TITLE", message->title}, {"PASTOR_TEXT", message->text}}};
    }
    Json input = parse_json(entry.input);
    if (entry.kind == OutboxKind::comment || entry.kind == OutboxKind::push) {
        input["forced"] = entry.forced;
    }
    if (entry.kind == OutboxKind::push) {
        if (const auto reason =
                entry.called_off ? std::nullopt : delivery::reason_to_review(ledger, entry, job)) {
            return StepFailure{*reason, {}, StepFailure::Kind::needs_review};
        }
        input["only_looks"] = entry.called_off;
        input["reviewed"] = entry.reviewed;
        input["unread"] = delivery::allowed_unread(ledger, entry, job);
        input["bundle"] = ledger.store().joined_pieces(entry.task.value(), Piece::bundle);
    }
    return Attempt{*step, json_line(input)};
}

void end_attempt(Ledger& ledger, std::int64_t id, const std::optional<StepFailure>& failure) {
    JobStore& store = ledger.job_store();
    OutboxEntry entry = find(store, id);
    if (!failure && entry.leaves_no_record()) {
        return store.remove(entry);
    }
    if (!failure) {
        entry.state = OutboxState::sent;  // Even if it was dropped while on its way.
        entry.error.reset();
    } else if (entry.state == OutboxState::pending) {
        note_failed_attempt(ledger, entry, *failure);
    }
    store.save(entry);
}

OutboxEntry find(JobStore& store, std::int64_t id) {
    if (auto entry = store.entry(id)) {
        return std::move(*entry);
    }
    throw Error("parcel_not_found", "the outbox has no entry {}; see `pastor outbox list`", id);
}

OutboxEntry send_now(Ledger& ledger, std::int64_t id) {
    OutboxEntry entry = find_unsettled(ledger.job_store(), id);
    if (entry.kind == OutboxKind::push && entry.state == OutboxState::review) {
        delivery::release(ledger, entry);
    }
    if (entry.state == OutboxState::failed) {
        entry.attempts = 0;
    }
    entry.forced = true;
    entry.state = OutboxState::pending;
    entry.due_at = ledger.now();
    entry.error.reset();
    ledger.job_store().save(entry);
    ledger.note_outbox_change();
    return entry;
}

void call_off(Ledger& ledger, OutboxEntry push) {
    const bool may_have_landed =
        push.state != OutboxState::review && (push.attempts > 0 || push.forced);
    if (was_pushed(ledger.store(), push) || !(may_have_landed || push.called_off)) {
        drop(ledger, push.id);
    } else if (!std::exchange(push.called_off, true)) {
        push.state = OutboxState::pending;
        push.attempts = 0;
        push.due_at = ledger.now();
        ledger.job_store().save(push);
        ledger.note_outbox_change();
    }
}

OutboxEntry drop(Ledger& ledger, std::int64_t id) {
    OutboxEntry entry = find_unsettled(ledger.job_store(), id);
    entry.state = OutboxState::dropped;
    if (entry.kind == OutboxKind::push) {
        workspaces::take_back(ledger, entry.task.value());
    } else if (entry.kind == OutboxKind::notification) {
        entry.input = "{}";  // It has the text of several tasks, which pruning would not find.
    }
    ledger.job_store().save(entry);
    ledger.note_outbox_change();
    return entry;
}

}  // namespace pastor::outbox
