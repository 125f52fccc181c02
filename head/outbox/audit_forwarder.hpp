#pragma once

#include "head/jobs/services.hpp"
#include "head/jobs/step_run.hpp"

namespace pastor {

/// Keeps a copy of the audit trail at one target: in order, and at least once. The place that it
/// has reached is stored, so neither a restart nor a target that is down loses a record.
class AuditForwarder {
public:
    /// `key` is "syslog" or "url", as in `[audit]`.
    AuditForwarder(JobServices& shop, std::string key);

    /// Looks for records to send soon.
    void wake();

private:
    void send();
    void settle(std::int64_t reached, const std::optional<StepRun::Failure>& failure);

    JobServices& shop_;
    std::string key_;
    Seconds back_off_{0};
    Timer next_;
    std::optional<StepRun> run_;
};

/// For `status`: each target, how many records it has yet to get, and its last error.
Json forwarding_view(Ledger& ledger);

}  // namespace pastor
