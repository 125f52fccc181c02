#pragma once

#include "core/api/task_row.hpp"

namespace pastor::api {

struct PruneReport {
    std::vector<TaskId> pruned = {};
    /// Of the finished tasks that stay until their change is kept or discarded.
    std::vector<WorkspaceRow> held = {};
};
PASTOR_JSON(PruneReport);

struct TaskPrune {
    static constexpr const char* kName = "task.prune";
    static constexpr std::array kRequired{"states"};
    using Reply = PruneReport;
    std::vector<State> states = {};
    std::optional<Seconds> older_than = {};
};
PASTOR_JSON(TaskPrune);

}  // namespace pastor::api
