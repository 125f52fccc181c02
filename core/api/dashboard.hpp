#pragma once

#include "core/api/attention.hpp"
#include "core/api/job.hpp"
#include "core/api/machine.hpp"
#include "core/api/outbox.hpp"
#include "core/api/oversight.hpp"

// What the dashboard and completions ask for.
namespace pastor::api {

struct TimelineRow {
    TaskId id = 0;
    std::string title = {};
    Name<State> state = {};
    std::optional<std::string> machine = {};
    bool holds_slot = false;
    Timestamp created_at = {};
    std::optional<Timestamp> started_at = {};
    std::optional<Timestamp> finished_at = {};
};
PASTOR_JSON(TimelineRow);

struct DashboardInbox {
    std::int64_t total = 0;
    std::vector<OutcomeRow> outcomes = {};
};
PASTOR_JSON(DashboardInbox);

struct Dashboard {
    Timestamp now = {};
    std::map<std::string, int> counts = {};
    std::vector<TimelineRow> tasks = {};
    std::int64_t task_total = 0;
    std::vector<ResourcesRow> sandboxes = {};
    DashboardInbox inbox = {};
    std::string today = {};
    std::vector<NeedRow> needs = {};
    std::vector<OpenApproval> approvals = {};
    std::vector<MachineRow> machines = {};
    std::vector<JobRow> jobs = {};
    std::vector<OutboxRow> outbox = {};
};
PASTOR_JSON(Dashboard);

struct DashboardRead {
    static constexpr const char* kName = "board";
    using Reply = Dashboard;
};

struct Revision {
    std::int64_t revision = 0;
};
PASTOR_JSON(Revision);

/// An update at once, and then whenever anything may have changed.
struct DashboardChanges {
    static constexpr const char* kName = "changes";
    using Reply = Nothing;
    using Update = Revision;
    /// It ends after this long, which shows that the head still answers.
    std::optional<Seconds> timeout = {};
};
PASTOR_JSON(DashboardChanges);

/// All that a command or a form can name, by its kind. A description may follow a tab.
struct KnownNames {
    static constexpr const char* kName = "names";
    using Reply = std::map<std::string, Strings>;
};

}  // namespace pastor::api
