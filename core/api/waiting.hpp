#pragma once

#include "core/api/task_row.hpp"

// Waiting for tasks to finish.
namespace pastor::api {

/// Output with the place to read on from, or a notice.
struct WaitProgress {
    IfSet<std::string> text = {};
    IfSet<std::int64_t> cursor = {};
    /// What holds a task up.
    IfSet<std::string> notice = {};
};
PASTOR_JSON(WaitProgress);

struct TaskWait {
    static constexpr const char* kName = "task.wait";
    static constexpr std::array kRequired{"id"};
    static constexpr bool kRepeatable = true;
    using Reply = TaskRow;
    using Update = WaitProgress;
    TaskId id = 0;
    std::optional<Seconds> timeout = {};
    /// Whether to stream its output: the last `lines`, or else all after `cursor`.
    bool output = false;
    std::optional<std::size_t> lines = {};
    std::int64_t cursor = 0;
    bool brief = false;
};
PASTOR_JSON(TaskWait);

struct EndedRow {
    TaskId id = 0;
    Name<State> state = {};
    /// Its summary's.
    std::optional<std::string> outcome = {};
    std::optional<std::string> machine = {};
    std::optional<std::string> error = {};
};
PASTOR_JSON(EndedRow);

struct TaskWaitBatch {
    static constexpr const char* kName = "task.wait_batch";
    static constexpr bool kRepeatable = true;
    using Reply = std::vector<EndedRow>;
    using Update = WaitProgress;
    std::optional<TaskRanges> ranges = {};
    /// In place of `ranges`, which release 1.0.0 does not read.
    std::optional<TaskId> first = {};
    std::optional<TaskId> last = {};
    std::optional<Seconds> timeout = {};
};
PASTOR_JSON(TaskWaitBatch);

}  // namespace pastor::api
