#pragma once

#include <sys/types.h>

#include "core/base/loop.hpp"
#include "runner/sandbox/box.hpp"

namespace pastor {

/// Holds a sandbox to `sandbox.disk`. Adding up its files is slow, so that is done on a thread, and
/// only once the disk's free space has fallen far enough for the limit to have been passed.
class DiskWatch {
public:
    struct Measured {
        std::int64_t bytes = 0;
        /// False if a folder could not be read.
        bool is_whole = true;
    };

    /// Where to look instead of each folder that an overlay covers. What lies beneath one is shared
    /// with other tasks, and is slow to walk.
    using Uppers = std::map<fs::path, fs::path>;

    /// `init` is the sandbox's first process.
    DiskWatch(Loop& loop, const Box& box, Uppers uppers, pid_t init, std::int64_t limit,
              std::function<void(const event::Ended&)> exceeded);

    /// Once the sandbox has ended: its failure, if it has left more than the limit.
    std::optional<event::Ended> finish();

private:
    void look();
    void note_free_space();
    void measure();
    bool may_be_over() const;
    std::optional<event::Ended> judge(const Measured& sum);

    std::vector<fs::path> folders_;
    Uppers uppers_;
    pid_t init_;
    std::int64_t limit_;
    std::function<void(const event::Ended&)> exceeded_;
    struct Space {
        std::int64_t at_first = 0;
        std::int64_t now = 0;
    };
    /// The free bytes of each file system that it can write.
    std::map<dev_t, Space> free_;
    /// The last measurement, which is nothing before the first, and what was written since it
    /// began.
    std::optional<std::int64_t> used_;
    std::int64_t written_ = 0;
    bool measuring_ = false;
    Timer next_;
    Worker worker_;
};

}  // namespace pastor
