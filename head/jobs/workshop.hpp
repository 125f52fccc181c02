#pragma once

#include "core/base/loop.hpp"
#include "head/jobs/book.hpp"
#include "head/ledger.hpp"

namespace pastor {

/// What the parts that run connectors share.
struct Workshop {
    Loop& loop;
    Places places;
    Ledger& ledger;
    /// One turn of the ledger, with its effects. Throws if it could not be stored.
    std::function<void(const Callback&)> turn;
    JobBook book{places};
};

}  // namespace pastor
