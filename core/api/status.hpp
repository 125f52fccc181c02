#pragma once

#include "core/api/config.hpp"
#include "core/api/job.hpp"
#include "core/api/machine.hpp"
#include "core/api/spending.hpp"
#include "core/api/task_row.hpp"

namespace pastor::api {

struct UnreadCounts {
    std::int64_t total = 0;
    /// Those that failed, or left work undone.
    std::int64_t troubled = 0;
};
PASTOR_JSON(UnreadCounts);

/// A copy of the audit trail.
struct ForwardingRow {
    std::string target = {};
    /// How many records it has yet to get.
    std::int64_t behind = 0;
    std::optional<std::string> error = {};
};
PASTOR_JSON(ForwardingRow);

struct StatusReport {
    HeadRow head = {};
    ConfigReport config = {};
    std::vector<MachineRow> machines = {};
    /// The live ones, by state.
    std::map<std::string, int> tasks = {};
    UnreadCounts inbox = {};
    std::vector<JobRow> jobs = {};
    /// By state.
    std::map<std::string, std::int64_t> outbox = {};
    std::vector<ForwardingRow> audit = {};
    std::vector<AccountRow> accounts = {};
    std::vector<ResourcesRow> sandboxes = {};
};
PASTOR_JSON(StatusReport);

struct StatusRead {
    static constexpr const char* kName = "status";
    using Reply = StatusReport;
};

}  // namespace pastor::api
