#pragma once

#include "head/gateway/bookings.hpp"
#include "head/gateway/http_client.hpp"
#include "head/gateway/keys.hpp"
#include "head/gateway/reservations.hpp"
#include "head/state/ledger.hpp"

namespace pastor {

/// What the parts of the head that talk to providers share.
struct Upstream {
    Upstream(Loop& on, Ledger& of, std::function<void(const Callback&)> transact)
        : loop(on), ledger(of), transaction(std::move(transact)), keys(on) {}

    /// Lets go whichever requests now fit, once the caller has returned.
    void grant_soon() {
        if (!granting_.pending()) {
            granting_.set({}, [this] {
                for (const auto& granted : reservations.grant(ledger.board())) {
                    granted();
                }
            });
        }
    }

    Loop& loop;
    Ledger& ledger;
    /// One transaction of the ledger, with its effects. Throws if it could not be stored.
    std::function<void(const Callback&)> transaction;
    /// A test puts a provider of its own here.
    HttpClient fetch = curl_client(loop);
    Keys keys;
    Reservations reservations;
    Bookings bookings{loop, ledger, transaction};
    /// How often in a row each task's provider has said that it is overloaded.
    std::map<TaskId, int> overloads;

private:
    Timer granting_{loop};
};

}  // namespace pastor
