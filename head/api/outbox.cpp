#include "head/state/outbox.hpp"

#include "core/forge/push.hpp"
#include "head/api/jobs.hpp"
#include "head/api/operation.hpp"

namespace pastor::api {
namespace {

constexpr int kMostEntriesListed = 1000;

std::optional<std::string> body_in(const Json& input) {
    const std::string proof = member(input, "details").get<PullDetails>().proof;
    const auto body = member(input, "body").get<std::optional<std::string>>();
    return proof.empty() ? body : fmt::format("{}\n{}", body.value_or(""), proof);
}

OutboxRow outbox_row(const OutboxEntry& entry, Time now) {
    const Json input = parse_json(entry.input);
    const Json& item = member(input, "item");
    const std::string url = text_at(item, "url");
    return {.id = entry.id,
            .kind = entry.kind,
            .state = entry.state,
            .connector = entry.connector,
            .job = entry.job,
            .task = entry.task,
            .to = entry.kind == OutboxKind::hook ? text_at(input, "type")
                                                 : (url.empty() ? text_at(item, "key") : url),
            .body = body_in(input),
            .attempts = entry.attempts,
            .error = entry.error,
            .created_at = format_time(entry.created_at),
            .age_secs = seconds_between(entry.created_at, now),
            .next_attempt_at = entry.state == OutboxState::pending
                                   ? std::optional(format_time(entry.due_at))
                                   : std::nullopt};
}

OutboxRow outbox_show(Call& call, const OutboxShow& request) {
    return outbox_row(outbox::find(call.ledger.job_store(), request.id), call.ledger.now());
}

LongAnswer<OutboxSend> outbox_send(Call& call, const OutboxSend& request) {
    OutboxEntry if_gone = outbox::send_now(call.ledger, request.id);
    if_gone.state = OutboxState::sent;  // A hook or a finish step is removed once it has run.
    call.timeout = Seconds(30);
    return [&store = call.ledger.job_store(), if_gone](bool expired) -> Next<OutboxSend> {
        const OutboxEntry now = store.entry(if_gone.id).value_or(if_gone);
        if (now.error) {
            throw Error("connector_failed", "{}; entry {} is {}", *now.error, now.id,
                        now.state == OutboxState::pending  ? "tried again later"
                        : now.state == OutboxState::review ? "in review"
                                                           : name_of(now.state));
        }
        if (now.state == OutboxState::pending && !expired) {
            return std::nullopt;
        }
        return outbox_row(now, current_time());
    };
}

OutboxRow outbox_drop(Call& call, const OutboxDrop& request) {
    return outbox_row(outbox::drop(call.ledger, request.id), call.ledger.now());
}

}  // namespace

std::vector<OutboxRow> outbox_list(Call& call, const OutboxList& request) {
    std::vector<OutboxRow> rows;
    for (const auto& entry : call.ledger.job_store().entries(request.all, kMostEntriesListed)) {
        rows.push_back(outbox_row(entry, call.ledger.now()));
    }
    if (std::ssize(rows) == kMostEntriesListed) {
        call.warnings.push_back(
            fmt::format("only the latest {} entries are listed", kMostEntriesListed));
    }
    return rows;
}

Operations outbox_operations() {
    return {
        operation(outbox_list, Effect::reads),
        operation(outbox_show, Effect::reads),
        operation(outbox_send, Effect::changes),
        operation(outbox_drop, Effect::changes),
    };
}

}  // namespace pastor::api
