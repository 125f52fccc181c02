#pragma once

#include "core/api/task_row.hpp"

namespace pastor::api {

struct QueueRow {
    int pos = 0;
    TaskId id = 0;
    Name<Priority> priority = {};
    std::optional<Name<Priority>> aged_from = {};
    std::string where = {};
    std::string flock = {};
    std::optional<std::string> machine = {};
    /// Its job.
    std::string from = {};
    Seconds waited_secs = {};
    std::optional<std::string> why = {};
    /// The tasks that have to pass first.
    std::vector<TaskId> waits_for = {};
    TaskRow task = {};
};
PASTOR_JSON(QueueRow);

struct QueueList {
    static constexpr const char* kName = "queue";
    using Reply = std::vector<QueueRow>;
    std::optional<std::string> flock = {};
    std::optional<std::string> machine = {};
    bool brief = false;
};
PASTOR_JSON(QueueList);

}  // namespace pastor::api
