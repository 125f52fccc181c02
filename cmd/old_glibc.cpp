// What pastor and its static libraries use of a later glibc than 2.31. Only the tarball has this.
#include <dirent.h>
#include <spawn.h>
#include <sys/random.h>

#include <cerrno>
#include <cstdint>
#include <cstdlib>

// NOLINTBEGIN(bugprone-reserved-identifier, readability-*): the names are glibc's
extern "C" {

// Zero only says that there may be threads.
char __libc_single_threaded = 0;

std::uint32_t arc4random() noexcept {
    std::uint32_t number = 0;
    if (::getentropy(&number, sizeof number) != 0) {
        std::abort();
    }
    return number;
}

int posix_spawn_file_actions_addclosefrom_np(posix_spawn_file_actions_t* actions,
                                             int first) noexcept {
    DIR* open = ::opendir("/proc/self/fd");
    if (open == nullptr) {
        return errno;
    }
    int failure = 0;
    for (const dirent* entry = nullptr; failure == 0 && (entry = ::readdir(open)) != nullptr;) {
        if (const auto fd = static_cast<int>(std::strtol(entry->d_name, nullptr, 10));
            fd >= first) {
            failure = ::posix_spawn_file_actions_addclose(actions, fd);
        }
    }
    ::closedir(open);
    return failure;
}
}
// NOLINTEND(bugprone-reserved-identifier, readability-*)
