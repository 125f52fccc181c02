#include "head/api/call.hpp"
#include "head/state/outbox.hpp"

namespace pastor::api {
namespace {

constexpr int kMostListed = 1000;

Json entry_view(const OutboxEntry& entry, Time now) {
    const Json input = parse_json(entry.input);
    const Json& item = member(input, "item");
    const std::string url = text_at(item, "url");
    return {{"id", entry.id},
            {"kind", entry.kind},
            {"state", entry.state},
            {"connector", entry.connector},
            {"job", entry.job},
            {"task", entry.task},
            {"to", entry.kind == OutboxKind::hook ? text_at(input, "type")
                                                   : (url.empty() ? text_at(item, "key") : url)},
            {"body", member(input, "body")},
            {"attempts", entry.attempts},
            {"error", entry.error},
            {"created_at", format_time(entry.created_at)},
            {"age_secs", seconds_between(entry.created_at, now)},
            {"next_attempt_at",
             entry.state == OutboxState::pending ? Json(format_time(entry.due_at)) : Json()}};
}

}  // namespace

Json outbox_list(Call& call) {
    Json rows = Json::array();
    for (const OutboxEntry& entry :
         call.ledger.job_store().entries(call.flag("all"), kMostListed)) {
        rows.push_back(entry_view(entry, call.ledger.now()));
    }
    if (std::ssize(rows) == kMostListed) {
        call.warnings.push_back(fmt::format("only the latest {} entries are listed", kMostListed));
    }
    return rows;
}

Json outbox_show(Call& call) { return entry_view(outbox::find(call.ledger.job_store(), call.id()), call.ledger.now()); }

/// Answers when the next attempt has ended, or at once if another entry has to go first.
Json outbox_send(Call& call) {
    const OutboxEntry sent = outbox::send_now(call.ledger, call.id());
    call.patience = Seconds(30);
    call.feed = [&store = call.ledger.job_store(),
                 entry = sent](bool expired) mutable -> std::optional<Json> {
        entry.state = OutboxState::sent;  // A hook or a finish step is removed once it has run.
        const OutboxEntry now = store.entry(entry.id).value_or(entry);
        if (now.error) {
            throw Error("connector_failed", "{}; entry {} is {}", *now.error, now.id,
                        now.state == OutboxState::pending  ? "tried again later"
                        : now.state == OutboxState::review ? "in review"
                                                           : name_of(now.state));
        }
        if (now.state == OutboxState::pending && !expired) {
            return std::nullopt;
        }
        return Json{{"ok", entry_view(now, current_time())}};
    };
    return {};
}

Json outbox_drop(Call& call) {
    return entry_view(outbox::drop(call.ledger, call.id()), call.ledger.now());
}

}  // namespace pastor::api
