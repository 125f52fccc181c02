#include "head/api/call.hpp"
#include "head/delivery.hpp"
#include "head/workspaces.hpp"

namespace pastor::api {
namespace {

constexpr int kMostListed = 1000;

Json parcel_view(const Parcel& parcel, Time now) {
    const Json input = parse_json(parcel.input);
    const Json& item = member(input, "item");
    const std::string url = text_at(item, "url");
    return {{"id", parcel.id},
            {"kind", parcel.kind},
            {"state", parcel.state},
            {"connector", parcel.connector},
            {"job", parcel.job},
            {"task", parcel.task},
            {"to", parcel.kind == ParcelKind::hook ? text_at(input, "type")
                                                   : (url.empty() ? text_at(item, "key") : url)},
            {"body", member(input, "body")},
            {"attempts", parcel.attempts},
            {"error", parcel.error},
            {"created_at", format_time(parcel.created_at)},
            {"age_secs", seconds_between(parcel.created_at, now)},
            {"next_attempt_at",
             parcel.state == ParcelState::pending ? Json(format_time(parcel.due_at)) : Json()}};
}

Parcel chosen(Call& call) {
    auto parcel = call.ledger.job_store().parcel(call.id());
    return parcel ? std::move(*parcel)
                  : throw Error("parcel_not_found",
                                "the outbox has no entry {}; see `pastor outbox list`", call.id());
}

Parcel unsettled(Call& call) {
    Parcel parcel = chosen(call);
    if (parcel.state == ParcelState::sent || parcel.state == ParcelState::dropped) {
        throw Error("already_settled", "entry {} was {} already", parcel.id, name_of(parcel.state));
    }
    return parcel;
}

}  // namespace

Json outbox_list(Call& call) {
    Json rows = Json::array();
    for (const Parcel& parcel : call.ledger.job_store().parcels(call.flag("all"), kMostListed)) {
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
    Parcel parcel = unsettled(call);
    if (parcel.kind == ParcelKind::push && parcel.state == ParcelState::review) {
        delivery::release(call.ledger, parcel);
    }
    parcel.forced = true;
    parcel.attempts = parcel.state == ParcelState::failed ? 0 : parcel.attempts;
    parcel.state = ParcelState::pending;
    parcel.due_at = call.ledger.now();
    parcel.error.reset();
    call.ledger.job_store().save(parcel);
    call.jobs.wake_courier();

    call.patience = Seconds(30);
    call.feed = [&store = call.ledger.job_store(),
                 parcel](bool expired) mutable -> std::optional<Json> {
        parcel.state = ParcelState::sent;  // A hook or a finish step is removed once it has run.
        const Parcel now = store.parcel(parcel.id).value_or(parcel);
        if (now.error) {
            throw Error("connector_failed", "{}; entry {} is {}", *now.error, now.id,
                        now.state == ParcelState::pending  ? "tried again later"
                        : now.state == ParcelState::review ? "in review"
                                                           : name_of(now.state));
        }
        if (now.state == ParcelState::pending && !expired) {
            return std::nullopt;
        }
        return Json{{"ok", parcel_view(now, current_time())}};
    };
    return {};
}

Json outbox_drop(Call& call) {
    Parcel parcel = unsettled(call);
    parcel.state = ParcelState::dropped;
    if (parcel.kind == ParcelKind::push) {
        workspaces::take_back(call.ledger, parcel.task.value());
    }
    call.ledger.job_store().save(parcel);
    call.jobs.wake_courier();
    return parcel_view(parcel, call.ledger.now());
}

}  // namespace pastor::api
