#pragma once

#include "core/base/process.hpp"
#include "head/streams/streams.hpp"

// The streams that a process of the runner serves on the head. Its first line is "ok", or a
// refusal.
namespace pastor {

/// A process, which is killed with its group when this goes.
class ChildProcess {
public:
    explicit ChildProcess(const Spawn& request) : id_(spawn(request)) {}
    ChildProcess(const ChildProcess&) = delete;
    ChildProcess& operator=(const ChildProcess&) = delete;
    ~ChildProcess();

private:
    pid_t id_;
};

/// The task's repo, for a machine that gets it from the head. `folder` is the head's for pools.
StreamServer serve_repo(const Board& board, const fs::path& folder, const StreamRequest& request);

/// A git bundle that the head has stored in hexadecimal, for a task that is starting.
StreamServer serve_bundle(const StreamRequest& request, const std::optional<std::string>& bundle);

/// A VM's connection to a host that its task may reach.
StreamServer serve_vm(const StreamRequest& request);

}  // namespace pastor
