#pragma once

#include <map>

#include "core/protocol/events.hpp"

namespace pastor {

/// Gathers what a round did into batches, since a build starts hundreds of programs a second.
///
/// Past a round's allowance, program starts are counted by name and no longer listed. Tool calls
/// and refusals are always listed.
class AuditBatcher {
public:
    explicit AuditBatcher(std::size_t allowance = 16 << 20) : allowance_(allowance) {}

    /// Cuts text that is too long, and says so in it.
    void add(AuditRecord record);

    bool empty() const { return batch_.empty() && unlisted_.empty(); }
    /// Whether the batch is as large as one frame should be.
    bool full() const;
    bool only_counts() const { return allowance_ == 0; }

    event::Audited take();

private:
    std::size_t allowance_;
    std::vector<AuditRecord> batch_;
    std::size_t batch_bytes_ = 0;
    std::map<std::string, int> unlisted_;
};

}  // namespace pastor
