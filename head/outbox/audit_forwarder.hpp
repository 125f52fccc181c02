#pragma once

#include "core/api/status.hpp"
#include "core/base/loop.hpp"
#include "head/connectors/services.hpp"

namespace pastor {

/// Keeps a copy of the audit trail at one target: in order, and at least once. The place that it
/// has reached is stored, so neither a restart nor a target that is down loses a record.
class AuditForwarder {
public:
    /// `key` is "syslog" or "url", as in `[audit]`.
    AuditForwarder(Loop& loop, JobServices& services, std::string key);

    /// Looks for records to send soon.
    void wake();

private:
    void send();
    void settle(std::int64_t reached, const std::optional<StepFailure>& failure);

    JobServices& services_;
    std::string key_;
    Seconds back_off_{0};
    Timer next_;
    std::unique_ptr<RunningStep> run_;
};

/// The last record that every target has got. With no target, that is any record.
std::int64_t last_audit_forwarded(Ledger& ledger);

/// For `status`: each target, how many records it has yet to get, and its last error.
std::vector<api::ForwardingRow> forwarding_view(Ledger& ledger);

}  // namespace pastor
