#pragma once

#include "head/config/job_catalog.hpp"
#include "head/config/saved_files.hpp"
#include "head/connectors/step.hpp"
#include "head/log/log.hpp"
#include "head/state/ledger.hpp"

namespace pastor {

/// What the jobs and the outbox work with. Tests give their own `transaction` and `start_step`.
struct JobServices {
    Places places;
    SavedFiles& saved_files;
    Ledger& ledger;
    /// One transaction of the ledger, with its effects. Throws if it could not be stored.
    std::function<void(const std::function<void()>&)> transaction;
    StartStep start_step;
    JobCatalog catalog{places};
    /// For a failure that could not be stored.
    std::function<void(std::string_view)> log = log_line;
};

}  // namespace pastor
