#include "head/state/outbox.hpp"

#include "core/forge/push.hpp"
#include "head/api/jobs.hpp"
#include "head/api/operation.hpp"
#include "head/state/notifications.hpp"

namespace pastor::api {
namespace {

constexpr int kMostEntriesListed = 1000;

std::optional<std::string> body_in(const Json& input) {
    const std::string proof = member(input, "details").get<PullDetails>().proof;
    const auto body = member(input, "body").get<std::optional<std::string>>();
    return proof.empty() ? body : fmt::format("{}\n{}", body.value_or(""), proof);
}

std::string recipient_of(const OutboxEntry& entry, const Json& input) {
    if (entry.kind == OutboxKind::hook) {
        return text_at(input, "type");
    }
    if (entry.kind == OutboxKind::notification) {
        return "notify." + entry.connector;
    }
    for (const char* key : {"url", "key"}) {
        if (std::string found = text_at(member(input, "item"), key); !found.empty()) {
            return found;
        }
    }
    return entry.url.value_or("");
}

OutboxRow outbox_row(const Jobs& jobs, const OutboxEntry& entry, Time now) {
    const Json input = parse_json(entry.input);
    return {.id = entry.id,
            .kind = entry.kind,
            .state = entry.state,
            .connector = entry.connector,
            .job = entry.job,
            .task = entry.task,
            .to = recipient_of(entry, input),
            .body = body_in(input),
            .attempts = entry.attempts,
            .error = entry.error,
            .created_at = format_time(entry.created_at),
            .age_secs = seconds_between(entry.created_at, now),
            .next_attempt_at = entry.state == OutboxState::pending
                                   ? std::optional(format_time(entry.due_at))
                                   : std::nullopt,
            .sending = jobs.sender().is_sending(entry.id),
            .called_off = entry.called_off && entry.state != OutboxState::sent};
}

/// For a person who is to read it, a notification has the text that would go now.
OutboxRow shown_row(Call& call, const OutboxEntry& entry) {
    OutboxRow row = outbox_row(call.jobs, entry, call.ledger.now());
    if (entry.kind == OutboxKind::notification) {
        if (const auto message = notifications::message_for(call.ledger, entry)) {
            row.body = message->title + "\n" + message->text;
        }
    }
    return row;
}

OutboxRow outbox_show(Call& call, const OutboxShow& request) {
    return shown_row(call, outbox::find(call.ledger.job_store(), request.id));
}

/// Answers with what `judge` makes of the entry. That is asked only while no attempt is under way,
/// so that what a person is told stays true.
template <typename Op>
LongAnswer<Op> once_at_rest(Call& call, OutboxEntry if_gone, bool (*judge)(const OutboxEntry&)) {
    if_gone.state = OutboxState::sent;  // Some kinds are removed once they have gone.
    call.timeout = Seconds(30);
    return [&store = call.ledger.job_store(), &jobs = call.jobs, if_gone,
            judge](bool expired) -> Next<Op> {
        const OutboxEntry now = store.entry(if_gone.id).value_or(if_gone);
        const bool is_sending = jobs.sender().is_sending(now.id);
        if ((!is_sending && judge(now)) || (expired && std::is_same_v<Op, OutboxSend>)) {
            return outbox_row(jobs, now, current_time());
        }
        if (expired) {
            throw Error("timeout", "entry {} is still on its way, and may arrive{}", now.id,
                        now.state == OutboxState::dropped ? "; it is not tried again" : "");
        }
        return std::nullopt;
    };
}

LongAnswer<OutboxSend> outbox_send(Call& call, const OutboxSend& request) {
    return once_at_rest<OutboxSend>(
        call, outbox::send_now(call.ledger, request.id), [](const OutboxEntry& entry) {
            if (entry.error) {
                throw Error("connector_failed", "{}; entry {} is {}", *entry.error, entry.id,
                            entry.state == OutboxState::pending  ? "tried again later"
                            : entry.state == OutboxState::review ? "in review"
                                                                 : name_of(entry.state));
            }
            return entry.state != OutboxState::pending;
        });
}

LongAnswer<OutboxDrop> outbox_drop(Call& call, const OutboxDrop& request) {
    const OutboxEntry dropped = outbox::drop(call.ledger, request.id);
    if (dropped.attempts > 0 && !dropped.leaves_no_record() && dropped.kind != OutboxKind::push) {
        call.warnings.emplace_back(
            "it has been tried, and an attempt that got no clear answer may have arrived");
    }
    return once_at_rest<OutboxDrop>(call, dropped, [](const OutboxEntry& entry) {
        if (entry.state == OutboxState::sent) {
            throw Error("already_settled", "entry {} was on its way, and has been sent", entry.id);
        }
        return true;
    });
}

LongAnswer<NotifyTest> notify_test(Call& call, const NotifyTest& request) {
    call.config.require_usable(call.warnings);
    if (const Strings known = keys_of(call.ledger.config().notifiers);
        !contains(known, request.name)) {
        throw Error("unknown_notifier", "pastor.toml has no [notify.{}]{}", clip(request.name, 80),
                    known.empty() ? "" : "; " + suggest(request.name, known));
    }
    const std::int64_t id = notifications::queue_test(call.ledger, request.name, call.client.user);
    return once_at_rest<NotifyTest>(
        call, outbox::find(call.ledger.job_store(), id), [](const OutboxEntry& entry) {
            if (entry.error) {
                throw Error("connector_failed", "notify.{}: {}", entry.connector, *entry.error);
            }
            return entry.state != OutboxState::pending;
        });
}

}  // namespace

std::vector<OutboxRow> outbox_list(Call& call, const OutboxList& request) {
    std::vector<OutboxRow> rows;
    for (const auto& entry : call.ledger.job_store().entries(request.all, kMostEntriesListed)) {
        rows.push_back(shown_row(call, entry));
    }
    if (std::ssize(rows) == kMostEntriesListed) {
        call.warnings.push_back(
            fmt::format("only the latest {} entries are listed", kMostEntriesListed));
    }
    return rows;
}

Operations outbox_operations() {
    return {
        operation(outbox_list, Effect::reads),   operation(outbox_show, Effect::reads),
        operation(outbox_send, Effect::changes), operation(outbox_drop, Effect::changes),
        operation(notify_test, Effect::changes),
    };
}

}  // namespace pastor::api
