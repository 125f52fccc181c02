#pragma once

#include "core/api/task_row.hpp"
#include "core/protocol/picture.hpp"

// Sitting at a task's terminal.
namespace pastor::api {

struct AttachedTask {
    Name<State> state = {};
    std::optional<Name<Block>> blocked_on = {};
    std::optional<std::string> machine = {};
    std::optional<std::string> error = {};
    std::optional<std::string> caveat = {};
    std::optional<ApprovalRow> approval = {};

    bool operator==(const AttachedTask&) const = default;
};
PASTOR_JSON(AttachedTask);

/// One or the other, whenever it changes.
struct ScreenUpdate {
    IfSet<Picture> picture = {};
    IfSet<AttachedTask> task = {};
};
PASTOR_JSON(ScreenUpdate);

/// What the caller sends while it is attached: one or the other.
struct TerminalInput {
    IfSet<ScreenSize> size = {};
    /// In hex.
    IfSet<std::string> keys = {};
};
PASTOR_JSON(TerminalInput);

/// Ends when the task does.
struct TaskAttach {
    static constexpr const char* kName = "task.attach";
    static constexpr std::array kRequired{"id"};
    using Reply = TaskRow;
    using Update = ScreenUpdate;
    TaskId id = 0;
};
PASTOR_JSON(TaskAttach);

/// The reply is the shell's own task.
struct TaskShell {
    static constexpr const char* kName = "task.shell";
    static constexpr std::array kRequired{"id"};
    using Reply = TaskRow;
    TaskId id = 0;
};
PASTOR_JSON(TaskShell);

/// The reply is the command's own task.
struct TaskExec {
    static constexpr const char* kName = "task.exec";
    static constexpr std::array kRequired{"id", "command"};
    using Reply = TaskRow;
    TaskId id = 0;
    Strings command = {};
    std::optional<std::string> token = {};
};
PASTOR_JSON(TaskExec);

/// Answers once there is an interface to attach to.
struct TaskTakeOver {
    static constexpr const char* kName = "task.takeover";
    static constexpr std::array kRequired{"id"};
    using Reply = TaskRow;
    TaskId id = 0;
};
PASTOR_JSON(TaskTakeOver);

/// The caller may have sent this many bytes that the head has not yet `taken`.
constexpr std::int64_t kForwardWindow = 256 << 10;

/// In both directions.
struct ForwardedBytes {
    /// In hex.
    std::string bytes = {};
    std::int64_t taken = 0;
    /// From the user: no more will come.
    bool is_last = false;
};
PASTOR_JSON(ForwardedBytes);

/// One connection to a port of a running task. It ends when the task closes it, or the caller hangs
/// up.
struct TaskForward {
    static constexpr const char* kName = "task.forward";
    static constexpr std::array kRequired{"id", "port"};
    using Reply = Nothing;
    using Update = ForwardedBytes;

    TaskId id = 0;
    int port = 0;
};
PASTOR_JSON(TaskForward);

}  // namespace pastor::api
