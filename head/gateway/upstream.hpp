#pragma once

#include "head/gateway/http_client.hpp"
#include "head/gateway/keys.hpp"
#include "head/ledger.hpp"

namespace pastor {

/// What the parts of the head that talk to providers share.
struct Upstream {
    Upstream(Loop& on, Ledger& of, std::function<void(const Callback&)> turner)
        : loop(on), ledger(of), turn(std::move(turner)), keys(on) {}

    /// Made on first use, so that a head with no provider never starts libcurl.
    HttpClient& client() { return client_ ? *client_ : client_.emplace(loop); }

    Loop& loop;
    Ledger& ledger;
    /// One turn of the ledger, with its effects. Throws if it could not be stored.
    std::function<void(const Callback&)> turn;
    Keys keys;

private:
    std::optional<HttpClient> client_;
};

}  // namespace pastor
