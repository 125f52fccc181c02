#include "runner/walls/landlock.hpp"

#include <fcntl.h>
#include <linux/landlock.h>
#include <linux/magic.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "core/base/error.hpp"
#include "core/base/files.hpp"
#include "runner/walls/seccomp.hpp"

namespace pastor {
namespace {

// Debian 12's headers end at Landlock's second version.
struct Ruleset {
    std::uint64_t handled_access_fs = 0;
    std::uint64_t handled_access_net = 0;
    std::uint64_t scoped = 0;
};
constexpr std::uint64_t kTruncate = 1ULL << 14U;
constexpr std::uint64_t kScopeSignal = 1ULL << 1U;

constexpr std::uint64_t kFileWrites = LANDLOCK_ACCESS_FS_WRITE_FILE | kTruncate;
constexpr std::uint64_t kAllWrites =
    kFileWrites | LANDLOCK_ACCESS_FS_REMOVE_DIR | LANDLOCK_ACCESS_FS_REMOVE_FILE |
    LANDLOCK_ACCESS_FS_MAKE_CHAR | LANDLOCK_ACCESS_FS_MAKE_DIR | LANDLOCK_ACCESS_FS_MAKE_REG |
    LANDLOCK_ACCESS_FS_MAKE_SOCK | LANDLOCK_ACCESS_FS_MAKE_FIFO | LANDLOCK_ACCESS_FS_MAKE_BLOCK |
    LANDLOCK_ACCESS_FS_MAKE_SYM | LANDLOCK_ACCESS_FS_REFER;

long version() {
    return ::syscall(SYS_landlock_create_ruleset, nullptr, 0, LANDLOCK_CREATE_RULESET_VERSION);
}

void require_landlock() {
    // The first version cannot let a file move between folders, which git needs.
    if (version() < 2) {
        throw Error("unsupported", "Landlock is off, or older than that of Linux 5.19");
    }
}

Fd create(const Ruleset& ruleset) {
    Fd fd(static_cast<int>(::syscall(SYS_landlock_create_ruleset, &ruleset, sizeof ruleset, 0)));
    return fd ? std::move(fd) : throw system_failure("make a Landlock ruleset");
}

/// A path that does not exist gets nothing.
void permit(const Fd& ruleset, const std::string& path, std::uint64_t access) {
    const Fd target(::open(path.c_str(), O_PATH | O_CLOEXEC));
    std::error_code ignored;
    const landlock_path_beneath_attr rule{
        fs::is_directory(path, ignored) ? access : access & kFileWrites, target.get()};
    if (target && ::syscall(SYS_landlock_add_rule, ruleset.get(), LANDLOCK_RULE_PATH_BENEATH, &rule,
                            0) != 0) {
        throw system_failure("permit writes to " + path);
    }
}

void enforce(const Fd& ruleset) {
    if (::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
        ::syscall(SYS_landlock_restrict_self, ruleset.get(), 0) != 0) {
        throw system_failure("enforce a Landlock ruleset");
    }
}

}  // namespace

bool landlock_can_grant(const Strings& paths) {
    // A grant does not hold on WSL's drives, or in a home that eCryptfs encrypts.
    return version() >= 2 && std::none_of(paths.begin(), paths.end(), [](const std::string& path) {
               struct statfs facts {};
               return ::statfs(path.c_str(), &facts) == 0 &&
                      (facts.f_type == V9FS_MAGIC || facts.f_type == ECRYPTFS_SUPER_MAGIC);
           });
}

bool misses_truncation() { return version() == 2; }

void require_write_limits() {
    require_landlock();
    if (misses_truncation()) {
        require_seccomp();
    }
}

void limit_writes(const Strings& paths) {
    require_landlock();
    const bool needs_filter = misses_truncation();
    const std::uint64_t handled = needs_filter ? kAllWrites & ~kTruncate : kAllWrites;
    const Fd ruleset = create({handled});
    for (const auto& path : paths) {
        permit(ruleset, path, handled);
    }
    enforce(ruleset);
    if (needs_filter) {
        forbid_truncation();
    }
}

void limit_signals(bool with_write_limits) {
    if (version() < 6) {
        throw Error("unsupported", "Landlock is off, or older than that of Linux 6.12");
    }
    // Once any layer limits writes, a file moves between folders only if every layer says so. But a
    // layer that speaks of files at all forbids mounts.
    const Fd ruleset = create({with_write_limits ? LANDLOCK_ACCESS_FS_REFER : 0, 0, kScopeSignal});
    if (with_write_limits) {
        permit(ruleset, "/", LANDLOCK_ACCESS_FS_REFER);
    }
    enforce(ruleset);
}

}  // namespace pastor
