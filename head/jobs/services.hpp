#pragma once

#include "core/base/loop.hpp"
#include "head/jobs/book.hpp"
#include "head/state/ledger.hpp"

namespace pastor {

/// What the parts that run connectors share.
struct JobServices {
    Loop& loop;
    Places places;
    Ledger& ledger;
    /// One turn of the ledger, with its effects. Throws if it could not be stored.
    std::function<void(const Callback&)> transaction;
    JobBook book{places};
};

}  // namespace pastor
