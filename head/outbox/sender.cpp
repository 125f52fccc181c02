#include "head/outbox/sender.hpp"

#include "connectors/steps.hpp"
#include "core/base/json.hpp"
#include "head/jobs/forge_tokens.hpp"
#include "head/log/log.hpp"
#include "head/state/delivery.hpp"
#include "head/state/workspaces.hpp"

namespace pastor {
namespace {

constexpr int kMostAttempts = 10;
constexpr Seconds kLongestRedelivery{3600};
constexpr Seconds kAfterOutboxFailure{60};

/// 3 s, 9 s, 27 s and so on: some four hours in all.
Seconds back_off(int attempts) {
    Seconds wait{1};
    for (int count = 0; count < attempts && wait < kLongestRedelivery; ++count) {
        wait *= 3;
    }
    return std::min(wait, kLongestRedelivery);
}

/// Null if the connector no longer has such a step.
const Step* step_for(const Connector& connector, const OutboxEntry& parcel) {
    const auto held = [](const std::optional<Step>& step) { return step ? &*step : nullptr; };
    switch (parcel.kind) {
        case OutboxKind::comment:
            return held(connector.comment);
        case OutboxKind::hand_back:
            return held(connector.hand_back);
        case OutboxKind::finish:
            return held(connector.finish);
        case OutboxKind::push:
            return held(connector.push);
        case OutboxKind::hook:
            break;
    }
    for (const Hook& hook : connector.hooks) {
        if (hook.step.command == parcel.hook) {
            return &hook.step;
        }
    }
    return nullptr;
}

/// The head died between hearing of it and closing the parcel.
bool was_pushed(Store& store, const OutboxEntry& parcel) {
    if (parcel.kind != OutboxKind::push) {
        return false;
    }
    const auto task = store.task(parcel.task.value());
    return !task || !task->workspace.value().is_undecided();
}

Json input_for(Store& store, const OutboxEntry& parcel, const Job* job) {
    Json input = parse_json(parcel.input);
    if (parcel.kind == OutboxKind::comment || parcel.kind == OutboxKind::push) {
        input["forced"] = parcel.forced;
    }
    if (parcel.kind == OutboxKind::push) {
        input["unread"] = delivery::allowed_unread(parcel, job);
        input["bundle"] = workspaces::bundle_of(store, parcel.task.value());
    }
    return input;
}

void record_failure(Ledger& ledger, const OutboxEntry& parcel) {
    const Json detail{{"parcel", parcel.id},
                      {"connector", parcel.connector},
                      {"task", parcel.task},
                      {"error", parcel.error}};
    if (parcel.kind == OutboxKind::finish && parcel.attempts == 1) {
        ledger.record_job(EventType::connector_finish_failed, parcel.job, detail);
    }
    // Not for a hook, which could be the one that listens for this.
    if (parcel.state == OutboxState::failed && parcel.kind != OutboxKind::hook) {
        ledger.record_job(EventType::outbox_failed, parcel.job, detail);
    }
}

void note_failed_attempt(Ledger& ledger, OutboxEntry& parcel, const StepRun::Failure& failure) {
    if (failure.code == connectors::kNeedsReview) {
        return delivery::hold_for_review(ledger, parcel, failure.why);
    }
    if (parcel.attempts >= kMostAttempts || failure.code == connectors::kNeedsFix) {
        parcel.state = OutboxState::failed;
    }
    parcel.error = failure.why;
    parcel.due_at = ledger.now() + std::max(back_off(parcel.attempts),
                                            std::min(failure.pause, kLongestRedelivery));
    record_failure(ledger, parcel);
}

}  // namespace

OutboxSender::OutboxSender(JobServices& shop)
    : shop_(shop), soon_(shop.loop), next_due_(shop.loop, [this] { wake(); }) {}

void OutboxSender::wake() {
    soon_.set({}, [this] {
        try {
            look();
        } catch (const std::exception& failure) {
            log_line(fmt::format("the outbox: {}", failure.what()));
            next_due_.set(current_time() + kAfterOutboxFailure);
        }
    });
}

void OutboxSender::look() {
    std::optional<Time> next;
    for (const OutboxEntry& parcel : shop_.ledger.job_store().lane_heads()) {
        if (lanes_.contains(parcel.lane())) {
            continue;
        }
        if (parcel.due_at <= current_time()) {
            deliver(parcel);
        } else {
            next = std::min(parcel.due_at, next.value_or(parcel.due_at));
        }
    }
    next_due_.set(next);
}

void OutboxSender::deliver(OutboxEntry parcel) {
    // Stored first, so that after a crash the next head backs off as this one would have.
    parcel.due_at = current_time() + back_off(++parcel.attempts);
    OutboxEntry stored = parcel;
    stored.forced = false;
    shop_.transaction([&] { shop_.ledger.job_store().save(stored); });
    try {
        const Connector& connector = shop_.book.connector(parcel.connector);
        const Step* step = step_for(connector, parcel);
        if (step == nullptr || was_pushed(shop_.ledger.store(), parcel)) {
            return settle(parcel, {});
        }
        const auto job = shop_.book.job(parcel.job.value_or(""));
        if (const auto reason = parcel.kind == OutboxKind::push
                                    ? delivery::reason_to_review(shop_.ledger, parcel, job.get())
                                    : std::nullopt) {
            throw Error(connectors::kNeedsReview, "{}", *reason);
        }
        const Json input = input_for(shop_.ledger.store(), parcel, job.get());
        const ForgeToken token = forge_token_for(shop_, connector, input);
        const auto heard = [this, parcel, token](const Json& line) {
            if (parcel.kind == OutboxKind::push && text_at(line, "type") == "delivered") {
                shop_.transaction([&] {
                    bind_to_host(shop_.ledger.store(), token);
                    workspaces::mark_kept(shop_.ledger, parcel.task.value(), text_at(line, "as"));
                });
            }
        };
        StepRun::Setting setting{shop_.places, parcel.job, "outbox." + parcel.lane()};
        setting.variables = token.variables();
        lanes_.try_emplace(parcel.lane(), shop_.loop, connector, *step, setting, json_line(input),
                           StepRun::Handlers{heard, [this, parcel](const auto& failure) {
                                                 settle(parcel, failure);
                                             }});
    } catch (const Error& failure) {
        settle(parcel, {{failure.what(), {}, failure.code()}});
    }
}

void OutboxSender::settle(const OutboxEntry& sent, const std::optional<StepRun::Failure>& failure) {
    lanes_.erase(sent.lane());
    wake();
    try {
        shop_.transaction([&] {
            JobStore& store = shop_.ledger.job_store();
            OutboxEntry parcel = store.parcel(sent.id).value();
            if (!failure &&
                (parcel.kind == OutboxKind::hook || parcel.kind == OutboxKind::finish)) {
                return store.remove(parcel);
            }
            if (!failure) {
                parcel.state = OutboxState::sent;  // Even if it was dropped while on its way.
                parcel.error.reset();
            } else if (parcel.state == OutboxState::pending) {
                note_failed_attempt(shop_.ledger, parcel, *failure);
            }
            store.save(parcel);
        });
    } catch (const std::exception& unstored) {
        log_line(fmt::format("the outbox: {}", unstored.what()));
    }
}

}  // namespace pastor
