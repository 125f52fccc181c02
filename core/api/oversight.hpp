#pragma once

#include "core/api/task_row.hpp"

namespace pastor::api {

struct OpenApproval : ApprovalRow {
    TaskId task = 0;
    std::optional<std::string> machine = {};
    std::string job = {};
    std::string title = {};
};
PASTOR_JSON(OpenApproval);

struct AuditRow {
    std::int64_t seq = 0;
    Timestamp at = {};
    std::string kind = {};
    TaskId task = 0;
    int round = 0;
    std::optional<std::string> machine = {};
    std::string started_by = {};
    std::optional<std::string> tool = {};
    std::optional<std::string> command = {};
    std::optional<std::string> folder = {};
    std::optional<std::string> rule = {};
    std::optional<std::string> request = {};
    std::optional<std::string> by = {};
    std::optional<std::string> reason = {};
};
PASTOR_JSON(AuditRow);

struct AuditPage {
    std::vector<AuditRow> records = {};
    std::int64_t cursor = 0;
};
PASTOR_JSON(AuditPage);

struct ApprovalList {
    static constexpr const char* kName = "approvals";
    static constexpr bool kRepeatable = true;
    using Reply = std::vector<OpenApproval>;
};

struct AuditRead {
    static constexpr const char* kName = "audit";
    static constexpr bool kRepeatable = true;
    using Update = AuditPage;
    using Reply = Nothing;
    std::optional<TaskId> task = {};
    std::optional<Time> since = {};
    bool follow = false;
    std::int64_t cursor = 0;
};
PASTOR_JSON(AuditRead);

}  // namespace pastor::api
