#include <fcntl.h>
#include <spawn.h>
#include <sys/file.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <csignal>

#include "core/base/system.hpp"

namespace pastor {
namespace {

class SpawnSettings {
public:
    explicit SpawnSettings(const Spawn& request) {
        sigset_t all;
        sigset_t none;
        sigfillset(&all);
        sigemptyset(&none);
        posix_spawnattr_init(&attributes);
        posix_spawnattr_setsigdefault(&attributes, &all);
        posix_spawnattr_setsigmask(&attributes, &none);
        posix_spawnattr_setflags(
            &attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);

        posix_spawn_file_actions_init(&actions);
        int next = 0;
        for (const int fd : request.descriptors) {
            if (next <= STDERR_FILENO && !request.terminal.empty()) {
                posix_spawn_file_actions_addopen(&actions, next, request.terminal.c_str(), O_RDWR,
                                                 0);
            } else if (fd < 0) {
                posix_spawn_file_actions_addopen(&actions, next, "/dev/null", O_RDWR, 0);
            } else {
                // Through a high copy, or placing one descriptor could overwrite the next.
                copies_.emplace_back(::fcntl(fd, F_DUPFD_CLOEXEC, request.descriptors.size()));
                posix_spawn_file_actions_adddup2(&actions, copies_.back().get(), next);
            }
            ++next;
        }

        failure = posix_spawn_file_actions_addclosefrom_np(&actions, next);
        posix_spawn_file_actions_addchdir_np(&actions, request.folder.c_str());
    }
    SpawnSettings(const SpawnSettings&) = delete;
    SpawnSettings& operator=(const SpawnSettings&) = delete;
    ~SpawnSettings() {
        posix_spawn_file_actions_destroy(&actions);
        posix_spawnattr_destroy(&attributes);
    }

    /// A child must not start with descriptors that were not meant for it.
    int failure = 0;
    posix_spawnattr_t attributes{};
    posix_spawn_file_actions_t actions{};

private:
    std::vector<Fd> copies_;
};

/// NFS and SMB refuse a lease that their server has not granted, whether or not there is a writer.
bool is_on_a_share(const Fd& file) {
    constexpr std::array<std::uint32_t, 3> kNfsCifsAndSmb2{0x6969, 0xFF534D42, 0xFE534D42};
    struct statfs facts {};
    return ::fstatfs(file.get(), &facts) == 0 &&
           contains(kNfsCifsAndSmb2, static_cast<std::uint32_t>(facts.f_type));
}

}  // namespace

fs::path own_executable() {
    // The suffix appears once the file is replaced, by an upgrade or a second link's upload.
    constexpr std::string_view kReplaced = " (deleted)";
    std::string path = fs::read_symlink("/proc/self/exe");
    path.resize(path.size() - (path.ends_with(kReplaced) ? kReplaced.size() : 0));
    return path;
}

pid_t start_process(const char* program, char* const* argv, char* const* environment,
                    const Spawn& request) {
    pid_t child = 0;
    const int cause = [&] {
        const SpawnSettings settings(request);

        return settings.failure != 0 ? settings.failure
                                     : posix_spawn(&child, program, &settings.actions,
                                                   &settings.attributes, argv, environment);
    }();
    errno = cause;
    return cause == 0 ? child : -1;
}

bool is_locked(const Fd& file) { return ::flock(file.get(), LOCK_SH | LOCK_NB) != 0; }

/// The kernel grants a read lease only while nobody has the file open for writing, and makes a new
/// writer wait until it is given up.
ReadAtRest read_at_rest(const Fd& file, std::size_t limit, const std::string& name) {
    ::fcntl(file.get(), F_SETSIG, SIGURG);  // The usual notice of such a writer, SIGIO, is fatal.
    if (::fcntl(file.get(), F_SETLEASE, F_RDLCK) != 0) {
        const bool has_writer = errno == EAGAIN && !is_on_a_share(file);
        return {read_all(file.get(), limit, name), has_writer ? std::optional(true) : std::nullopt};
    }
    ReadAtRest whole{read_all(file.get(), limit, name), false};
    ::fcntl(file.get(), F_SETLEASE, F_UNLCK);
    return whole;
}

}  // namespace pastor
