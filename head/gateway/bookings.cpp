#include "head/gateway/bookings.hpp"

#include "head/gateway/reservations.hpp"
#include "head/log/log.hpp"
#include "head/state/accounts.hpp"

namespace pastor {
namespace {

constexpr Seconds kBookAgainAfter{5};

Error cannot_count(const std::exception& failure) {
    return {"store_error", "the head cannot record what is spent: {}", failure.what()};
}

}  // namespace

Bookings::Id Bookings::open(TaskId task, const Charge& estimate) {
    try {
        return ledger_.store().add_reply_in_flight({task, estimate});
    } catch (const std::exception& failure) {
        throw cannot_count(failure);
    }
}

void Bookings::close(Id id, TaskId task, const Charge& charge) {
    unstored_.push_back({id, task, charge});
    catch_up_or_retry();
}

void Bookings::catch_up() {
    try {
        for (; !unstored_.empty(); unstored_.pop_front()) {
            const Closed& reply = unstored_.front();
            transaction_([&] {
                ledger_.store().remove_reply_in_flight(reply.id);
                if (reply.charge.usage != Usage{} && ledger_.store().has_task(reply.task)) {
                    accounts::charge(ledger_, reply.task, reply.charge, true);
                }
            });
        }
    } catch (const std::exception& failure) {
        throw cannot_count(failure);
    }
}

void Bookings::catch_up_or_retry() {
    try {
        catch_up();
    } catch (const Error& failure) {
        log_line(failure.what());
        retry_.set(kBookAgainAfter, [this] { catch_up_or_retry(); });
    }
}

Usage estimate_of_lost_reply(const Usage& worst_case, const Usage& so_far) {
    Usage estimate;
    estimate.turns = 1;
    if (so_far.turns > 0) {
        estimate.unpriced_tokens = so_far.tokens() / so_far.turns;
        estimate.unpriced_usd = so_far.dollars() / static_cast<double>(so_far.turns);
    } else {
        estimate.unpriced_tokens = worst_case.input_tokens;
        estimate.unpriced_usd = std::min(worst_case.dollars(), kLeastForFirstReply);
    }
    estimate.input_tokens = estimate.unpriced_tokens;
    return estimate;
}

}  // namespace pastor
