#pragma once

#include "head/gateway/http_client.hpp"
#include "head/gateway/keys.hpp"
#include "head/gateway/reservations.hpp"
#include "head/state/ledger.hpp"

namespace pastor {

/// What the parts of the head that talk to providers share.
struct Upstream {
    Upstream(Loop& on, Ledger& of, std::function<void(const Callback&)> turner)
        : loop(on), ledger(of), transaction(std::move(turner)), keys(on) {}

    /// Made on first use, so that a head with no provider never starts libcurl.
    HttpClient& client() { return client_ ? *client_ : client_.emplace(loop); }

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
    /// One turn of the ledger, with its effects. Throws if it could not be stored.
    std::function<void(const Callback&)> transaction;
    Keys keys;
    Reservations reservations;
    /// How often in a row each task's provider has said that it is overloaded.
    std::map<TaskId, int> overloads;

private:
    std::optional<HttpClient> client_;
    Timer granting_{loop};
};

}  // namespace pastor
