#pragma once

#include <list>

#include "core/base/loop.hpp"
#include "head/state/ledger.hpp"

namespace pastor {

/// Sees that each reply is charged to its task, even if the disk is full or the head is killed.
class Bookings {
public:
    using Id = std::int64_t;

    Bookings(Loop& loop, Ledger& ledger, std::function<void(const Callback&)> transaction)
        : ledger_(ledger), transaction_(std::move(transaction)), retry_(loop) {}

    /// Before a request is sent: stores what the next head is to charge for it, if this one never
    /// sees its end. Throws if it cannot, and then the request must not go.
    Id open(TaskId task, const Charge& estimate);

    /// What the reply has really used. If that cannot be stored now, it is tried again.
    void close(Id id, TaskId task, const Charge& charge);

    /// Throws unless all that was closed has been stored, so that the limits can be believed.
    void catch_up();

private:
    struct Closed {
        Id id;
        TaskId task;
        Charge charge;
    };

    void catch_up_or_retry();

    Ledger& ledger_;
    std::function<void(const Callback&)> transaction_;
    std::list<Closed> unstored_;
    Timer retry_;
};

/// What a reply that was never seen counts for: the task's average, or for its first the least that
/// is reserved. It counts against the limits as tokens with no known price do.
Usage estimate_of_lost_reply(const Usage& worst_case, const Usage& so_far);

}  // namespace pastor
