#include "runner/walls/git_copy_watch.hpp"

#include <sys/inotify.h>
#include <sys/stat.h>

#include "core/base/process.hpp"
#include "runner/walls/mounts.hpp"

namespace pastor {

GitCopyWatch::GitCopyWatch(Loop& loop, const GitCopies& copies) : loop_(loop), copies_(copies) {
    for (const auto& [original, copy] : copies.replaced()) {
        versions_[original] = version_of(original);
    }
}

std::optional<GitCopyWatch::Version> GitCopyWatch::version_of(const std::string& path) {
    struct stat facts {};
    if (::lstat(path.c_str(), &facts) != 0) {
        return std::nullopt;
    }
    return Version{facts.st_ino, facts.st_ctim.tv_sec, facts.st_ctim.tv_nsec};
}

void GitCopyWatch::start(pid_t process, OnFailure on_failure) {
    on_failure_ = std::move(on_failure);
    mounts_ = mounts_of(process);
    Fd events(::inotify_init1(IN_CLOEXEC | IN_NONBLOCK));
    const int descriptor = events.get();
    const bool is_watched = std::all_of(versions_.begin(), versions_.end(), [&](const auto& entry) {
        const fs::path folder = fs::path(entry.first).parent_path();
        return ::inotify_add_watch(descriptor, folder.c_str(), IN_CREATE | IN_MOVED_TO) >= 0;
    });
    if (!events || !is_watched) {
        return poll();
    }
    watch_.emplace(loop_, std::move(events), [this, descriptor] {
        read_some(descriptor);
        check();
    });
    check();
}

void GitCopyWatch::poll() {
    check();
    poll_.set(std::chrono::milliseconds(100), [this] { poll(); });
}

/// This blocks the keeper, so the guard starts no program meanwhile.
void GitCopyWatch::check() {
    copies_.remove_redirects();
    for (auto& [original, known] : versions_) {
        const auto version = version_of(original);
        if (std::exchange(known, version) == version || !version) {
            continue;
        }
        const pid_t helper =
            spawn({{own_executable(), "remount", copies_.replaced().at(original), original},
                   {},
                   "/",
                   {mounts_.get(), -1, -1}});
        // If it has been replaced once more, the next check tries again.
        if (wait_for(helper) != 0 && version_of(original) == version) {
            on_failure_(original + " was replaced, and the task's own copy could not be put back");
        }
    }
}

}  // namespace pastor
