#include "head/outbox/sender.hpp"

#include "connectors/catalogue.hpp"
#include "core/base/json.hpp"
#include "core/base/overloaded.hpp"
#include "head/connectors/forge_tokens.hpp"
#include "head/state/notifications.hpp"
#include "head/state/outbox.hpp"
#include "head/state/threads.hpp"
#include "head/state/workspaces.hpp"

namespace pastor {

std::optional<Time> OutboxSender::poll(Time now) {
    constexpr Seconds kAfterFailure{60};
    try {
        const outbox::Due due = outbox::due(services_.ledger.job_store(), keys_of(running_), now);
        for (const OutboxEntry& listed : due.now) {
            // The end of an earlier one may have added a notice to it.
            OutboxEntry entry = outbox::find(services_.ledger.job_store(), listed.id);
            if (const auto later =
                    notifications::held_until(services_.ledger.config(), entry, now)) {
                entry.due_at = *later;
                services_.transaction([&] { services_.ledger.job_store().save(entry); });
                wake_();
            } else {
                send(entry);
            }
        }
        return due.next;
    } catch (const std::exception& failure) {
        services_.log(fmt::format("the outbox: {}", failure.what()));
        return now + kAfterFailure;
    }
}

bool OutboxSender::is_sending(std::int64_t id) const {
    return std::any_of(running_.begin(), running_.end(),
                       [&](const auto& lane) { return lane.second.entry == id; });
}

Connector OutboxSender::connector_for(const OutboxEntry& entry) const {
    if (entry.kind != OutboxKind::notification) {
        return entry.is_for_any_forge() ? forge_steps().connector
                                        : services_.catalog.connector(entry.connector);
    }
    const auto& notifiers = services_.ledger.config().notifiers;
    if (!notifiers.contains(entry.connector)) {
        throw Error("config_error", "pastor.toml has no [notify.{}] any more", entry.connector);
    }
    return connector_of(notifiers.at(entry.connector));
}

void OutboxSender::send(const OutboxEntry& entry) {
    services_.transaction([&] { outbox::count_attempt(services_.ledger, entry); });
    try {
        const Connector connector = connector_for(entry);
        const auto job = services_.catalog.job(entry.job.value_or(""));
        std::visit(Overloaded{[&](outbox::Attempt attempt) {
                                  start(entry, connector, std::move(attempt));
                              },
                              [&](outbox::Needless) { end(entry, {}); },
                              [&](const StepFailure& failure) { end(entry, failure); }},
                   outbox::prepare_attempt(services_.ledger, entry, connector, job.get()));
    } catch (const Error& failure) {
        end(entry, StepFailure{failure.what()});
    }
}

void OutboxSender::start(const OutboxEntry& entry, const Connector& connector,
                         outbox::Attempt attempt) {
    const ForgeToken token =
        entry.kind == OutboxKind::notification ? ForgeToken{} : forge_token_for(services_, entry);
    attempt.variables.merge(token.variables());
    const auto on_line = [this, entry, token](const Json& line) {
        if (entry.kind == OutboxKind::push && text_at(line, "type") == "delivered") {
            services_.transaction([&] {
                bind_to_host(services_.ledger.store(), token);
                if (line.contains("pull")) {
                    threads::on_pushed(services_.ledger, entry, line["pull"].get<PushedPull>());
                }
                workspaces::mark_kept(services_.ledger, entry.task.value(), text_at(line, "as"),
                                      text_at(parse_json(entry.input), "tip"));
                threads::keep_in_inbox(services_.ledger, entry);
                // At once, since the task's next round may begin before this step has ended.
                outbox::end_attempt(services_.ledger, entry.id, {});
            });
        }
    };
    const auto on_end = [this, entry](const StepResult& result) { end(entry, result.failure); };
    running_.emplace(entry.lane(),
                     Running{entry.id, services_.start_step(
                                           {connector, attempt.step, std::move(attempt.input),
                                            entry.job, "outbox." + entry.lane(), attempt.variables},
                                           {on_line, on_end})});
}

void OutboxSender::end(const OutboxEntry& entry, const std::optional<StepFailure>& failure) {
    running_.erase(entry.lane());
    wake_();
    try {
        services_.transaction([&] { outbox::end_attempt(services_.ledger, entry.id, failure); });
    } catch (const std::exception& unstored) {
        services_.log(fmt::format("the outbox: {}", unstored.what()));
    }
}

}  // namespace pastor
