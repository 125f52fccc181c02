#pragma once

#include "core/api/wire.hpp"
#include "core/protocol/plan.hpp"

// What a task leaves besides its pane and its change: files, and the output of its services.
namespace pastor::api {

struct FileRow {
    std::string name = {};
    std::int64_t bytes = 0;
};
PASTOR_JSON(FileRow);

struct TaskFiles {
    static constexpr const char* kName = "task.files";
    static constexpr std::array kRequired{"id"};
    using Reply = std::vector<FileRow>;

    TaskId id = 0;
};
PASTOR_JSON(TaskFiles);

struct FileContent {
    /// In hex.
    std::string bytes = {};
};
PASTOR_JSON(FileContent);

struct TaskFile {
    static constexpr const char* kName = "task.file";
    static constexpr std::array kRequired{"id", "name"};
    using Reply = FileContent;

    TaskId id = 0;
    std::string name = {};
};
PASTOR_JSON(TaskFile);

struct ServiceLog {
    TaskId id = 0;
    std::string service = {};
    std::string text = {};
    std::int64_t cursor = 0;
};
PASTOR_JSON(ServiceLog);

struct ServiceLogEnd : ServiceLog {};

/// The last `lines`, or what follows `cursor`. With `follow`, updates come until the task ends.
struct TaskServiceLog {
    static constexpr const char* kName = "task.service_log";
    static constexpr std::array kRequired{"id", "service"};
    using Reply = ServiceLogEnd;
    using Update = ServiceLog;

    TaskId id = 0;
    std::string service = {};
    std::optional<std::size_t> lines = {};
    std::int64_t cursor = 0;
    bool follow = false;
};
PASTOR_JSON(TaskServiceLog);

}  // namespace pastor::api
