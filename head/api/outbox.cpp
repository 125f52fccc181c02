#include "head/api/operation.hpp"
#include "head/state/delivery.hpp"
#include "head/state/workspaces.hpp"

namespace pastor::api {
namespace {

constexpr int kMostListed = 1000;

Json parcel_view(const OutboxEntry& parcel, Time now) {
    const Json input = parse_json(parcel.input);
    const Json& item = member(input, "item");
    const std::string url = text_at(item, "url");
    return {{"id", parcel.id},
            {"kind", parcel.kind},
            {"state", parcel.state},
            {"connector", parcel.connector},
            {"job", parcel.job},
            {"task", parcel.task},
            {"to", parcel.kind == OutboxKind::hook ? text_at(input, "type")
                                                   : (url.empty() ? text_at(item, "key") : url)},
            {"body", member(input, "body")},
            {"attempts", parcel.attempts},
            {"error", parcel.error},
            {"created_at", format_time(parcel.created_at)},
            {"age_secs", seconds_between(parcel.created_at, now)},
            {"next_attempt_at",
             parcel.state == OutboxState::pending ? Json(format_time(parcel.due_at)) : Json()}};
}

OutboxEntry chosen(Call& call) {
    auto parcel = call.ledger.job_store().parcel(call.id());
    return parcel ? std::move(*parcel)
                  : throw Error("parcel_not_found",
                                "the outbox has no entry {}; see `pastor outbox list`", call.id());
}

OutboxEntry unsettled(Call& call) {
    OutboxEntry parcel = chosen(call);
    if (parcel.state == OutboxState::sent || parcel.state == OutboxState::dropped) {
        throw Error("already_settled", "entry {} was {} already", parcel.id, name_of(parcel.state));
    }
    return parcel;
}

}  // namespace

Json outbox_list(Call& call) {
    Json rows = Json::array();
    for (const OutboxEntry& parcel :
         call.ledger.job_store().parcels(call.flag("all"), kMostListed)) {
        rows.push_back(parcel_view(parcel, call.ledger.now()));
    }
    if (std::ssize(rows) == kMostListed) {
        call.warnings.push_back(fmt::format("only the latest {} entries are listed", kMostListed));
    }
    return rows;
}

Json outbox_show(Call& call) { return parcel_view(chosen(call), call.ledger.now()); }

/// Answers when the next attempt has ended, or at once if another parcel's turn comes first.
Json outbox_send(Call& call) {
    OutboxEntry parcel = unsettled(call);
    if (parcel.kind == OutboxKind::push && parcel.state == OutboxState::review) {
        delivery::release(call.ledger, parcel);
    }
    parcel.forced = true;
    parcel.attempts = parcel.state == OutboxState::failed ? 0 : parcel.attempts;
    parcel.state = OutboxState::pending;
    parcel.due_at = call.ledger.now();
    parcel.error.reset();
    call.ledger.job_store().save(parcel);
    call.jobs.wake_courier();

    call.timeout = Seconds(30);
    call.feed = [&store = call.ledger.job_store(),
                 parcel](bool expired) mutable -> std::optional<Json> {
        parcel.state = OutboxState::sent;  // A hook or a finish step is removed once it has run.
        const OutboxEntry now = store.parcel(parcel.id).value_or(parcel);
        if (now.error) {
            throw Error("connector_failed", "{}; entry {} is {}", *now.error, now.id,
                        now.state == OutboxState::pending  ? "tried again later"
                        : now.state == OutboxState::review ? "in review"
                                                           : name_of(now.state));
        }
        if (now.state == OutboxState::pending && !expired) {
            return std::nullopt;
        }
        return Json{{"ok", parcel_view(now, current_time())}};
    };
    return {};
}

Json outbox_drop(Call& call) {
    OutboxEntry parcel = unsettled(call);
    parcel.state = OutboxState::dropped;
    if (parcel.kind == OutboxKind::push) {
        workspaces::take_back(call.ledger, parcel.task.value());
    }
    call.ledger.job_store().save(parcel);
    call.jobs.wake_courier();
    return parcel_view(parcel, call.ledger.now());
}

Operations outbox_operations() {
    return {
        {"outbox.list", outbox_list, Effect::reads},
        {"outbox.show", outbox_show, Effect::reads},
        {"outbox.send", outbox_send, Effect::changes},
        {"outbox.drop", outbox_drop, Effect::changes},
    };
}

}  // namespace pastor::api
