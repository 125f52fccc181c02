#include "runner/sandbox/disk_watch.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <set>

#include "runner/sandbox/procfs.hpp"
#include "runner/sandbox/watchdog.hpp"

namespace pastor {
namespace {

constexpr std::chrono::milliseconds kDiskPeriod{100};

fs::path without_lower(const fs::path& folder, const DiskWatch::Uppers& uppers) {
    for (const auto& [covered, upper] : uppers) {
        if (begins_with(folder, covered)) {
            return upper / folder.lexically_relative(covered);
        }
    }
    return folder;
}

/// What the files below `pending` take, with those that `processes` have deleted and still hold.
DiskWatch::Measured add_up(std::vector<fs::path> pending, const DiskWatch::Uppers& uppers,
                           const std::vector<pid_t>& processes) {
    DiskWatch::Measured sum;
    std::set<dev_t> devices;
    std::set<std::pair<dev_t, ino_t>> counted;
    const auto note_failure = [&](int error) {
        sum.is_whole = sum.is_whole && (error == 0 || error == ENOENT || error == ENOTDIR);
    };
    const auto add = [&](const fs::path& path) {
        struct stat facts {};
        if (::lstat(path.c_str(), &facts) != 0) {
            note_failure(errno);
            return false;
        }
        const bool is_folder = S_ISDIR(facts.st_mode);
        if (is_folder || facts.st_nlink == 1 ||
            counted.emplace(facts.st_dev, facts.st_ino).second) {
            sum.bytes += std::max<std::int64_t>(facts.st_blocks, 1) * S_BLKSIZE;
        }
        devices.insert(facts.st_dev);
        return is_folder;
    };
    std::erase_if(pending, [&](const fs::path& root) { return !add(root); });
    while (!pending.empty()) {
        std::error_code failure;
        fs::directory_iterator entry(without_lower(pending.back(), uppers), failure);
        pending.pop_back();
        for (; entry != end(entry); entry.increment(failure)) {
            if (add(*entry)) {
                pending.push_back(*entry);
            }
        }
        note_failure(failure.value());
    }
    for (const pid_t process : processes) {
        for (const NamelessFile& file : nameless_files_of(process)) {
            if (devices.contains(file.device) && counted.emplace(file.device, file.inode).second) {
                sum.bytes += file.bytes;
            }
        }
    }
    return sum;
}

}  // namespace

DiskWatch::DiskWatch(Loop& loop, const Box& box, Uppers uppers, pid_t init, std::int64_t limit,
                     std::function<void(const event::Ended&)> exceeded)
    : uppers_(std::move(uppers)),
      init_(init),
      limit_(limit),
      exceeded_(std::move(exceeded)),
      next_(loop),
      worker_(loop) {
    for (const Mount& mount : box.mounts) {
        const auto holds = [&](const fs::path& outer) { return begins_with(mount.outside, outer); };
        if (mount.writable && std::none_of(folders_.begin(), folders_.end(), holds)) {
            folders_.push_back(mount.outside);
        }
    }
    look();
}

void DiskWatch::note_free_space() {
    for (const auto& folder : folders_) {
        struct stat facts {};
        std::error_code gone;
        const auto now = static_cast<std::int64_t>(fs::space(folder, gone).free);
        if (!gone && ::stat(folder.c_str(), &facts) == 0) {
            Space& space = free_.try_emplace(facts.st_dev, Space{now, now}).first->second;
            // Only falls count, or a neighbour that deletes files would hide what this one writes.
            written_ += std::max<std::int64_t>(std::exchange(space.now, now) - now, 0);
        }
    }
}

bool DiskWatch::may_be_over() const { return !used_ || *used_ + written_ > limit_; }

void DiskWatch::look() {
    note_free_space();
    if (!measuring_ && may_be_over()) {
        measure();
    }
    next_.set(kDiskPeriod, [this] { look(); });
}

void DiskWatch::measure() {
    measuring_ = true;
    written_ = 0;
    const auto sum = std::make_shared<Measured>();
    worker_.post([sum, folders = folders_, uppers = uppers_,
                  init = init_] { *sum = add_up(folders, uppers, family_of(init)); },
                 [this, sum] {
                     measuring_ = false;
                     if (const auto complaint = judge(*sum); complaint && next_.pending()) {
                         next_.cancel();
                         exceeded_(*complaint);
                     }
                 });
}

std::optional<event::Ended> DiskWatch::judge(const Measured& sum) {
    std::int64_t fallen = 0;
    for (const auto& [device, space] : free_) {
        fallen += space.at_first - space.now;
    }
    // A folder that cannot be read may hold all that the disk has lost.
    used_ = sum.is_whole ? sum.bytes : std::max(sum.bytes, fallen);
    if (*used_ <= limit_) {
        return std::nullopt;
    }
    return over_limit(SandboxLimit::disk,
                      fmt::format("its files went over its {} of disk", format_size(limit_)));
}

std::optional<event::Ended> DiskWatch::finish() {
    next_.cancel();
    note_free_space();
    // Always, since a neighbour may have freed as much as it wrote between two looks.
    return judge(add_up(folders_, uppers_, {}));
}

}  // namespace pastor
