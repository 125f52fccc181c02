#pragma once

#include "core/base/loop.hpp"
#include "runner/walls/git_copies.hpp"

namespace pastor {

/// Keeps a round's `GitCopies` in place. Git saves a config file by a rename, which takes away any
/// mount on the old file, so one `git push -u` of the user's would open their config to the task.
class GitCopyWatch {
public:
    using OnFailure = std::function<void(const std::string&)>;

    /// Before the copies are mounted, so that no rewrite goes unseen.
    GitCopyWatch(Loop& loop, const GitCopies& copies);

    /// `process` is one of the task's, and has the copies mounted.
    void start(pid_t process, OnFailure on_failure);

private:
    /// Differs once a file has been replaced, even by one that has its inode number.
    using Version = std::tuple<ino_t, time_t, long>;
    static std::optional<Version> version_of(const std::string& path);

    void check();
    /// For a user who has no inotify instance left.
    void poll();

    Loop& loop_;
    const GitCopies& copies_;
    std::map<std::string, std::optional<Version>> versions_;
    OnFailure on_failure_;
    Fd mounts_;
    std::optional<Watch> watch_;
    Timer poll_{loop_};
};

}  // namespace pastor
