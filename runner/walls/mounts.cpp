#include "runner/walls/mounts.hpp"

#include <fcntl.h>
#include <linux/capability.h>
#include <linux/nsfs.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <set>

#include "core/base/error.hpp"
#include "core/base/process.hpp"

namespace pastor {
namespace {

void check(int result, const char* action, const fs::path& path) {
    if (result != 0) {
        throw system_failure(fmt::format("{} {}", action, path.string()));
    }
}

void enter_namespace() {
    const uid_t user = ::geteuid();
    const gid_t group = ::getegid();
    check(::unshare(CLONE_NEWNS | (user == 0 ? 0 : CLONE_NEWUSER)), "unshare", "the mounts");
    if (user != 0) {
        write_file("/proc/self/setgroups", "deny");
        write_file("/proc/self/uid_map", fmt::format("{0} {0} 1", user));
        write_file("/proc/self/gid_map", fmt::format("{0} {0} 1", group));
    }
    mount_attr one_way{};
    one_way.propagation = MS_SLAVE;
    check(::mount_setattr(AT_FDCWD, "/", AT_RECURSIVE, &one_way, sizeof one_way), "detach", "/");
}

void cover(const fs::path& folder) {
    check(::mount("pastor", folder.c_str(), "tmpfs", MS_NOSUID | MS_NODEV, "size=256k,mode=755"),
          "cover", folder);
}

void graft(const fs::path& from, const fs::path& to) {
    check(::mount(from.c_str(), to.c_str(), nullptr, MS_BIND | MS_REC, nullptr), "bind", to);
}

void seal(const fs::path& path) {
    mount_attr read_only{};
    read_only.attr_set = MOUNT_ATTR_RDONLY;
    check(::mount_setattr(AT_FDCWD, path.c_str(), AT_RECURSIVE, &read_only, sizeof read_only),
          "make read-only", path);
}

void unseal(const fs::path& path) {
    mount_attr writable{};
    writable.attr_clr = MOUNT_ATTR_RDONLY;
    check(::mount_setattr(AT_FDCWD, path.c_str(), 0, &writable, sizeof writable), "make writable",
          path);
}

/// A task could move a covered folder's parent aside and build its own in that place. A folder
/// with a mount on it cannot be moved, even if that mount is in a tree that nobody can reach.
void pin_parents(const Covers& covers) {
    std::set<fs::path, std::greater<>> deepest_first;
    const Strings replaced = keys_of(covers.replaced);
    for (const Strings* paths : {&covers.hidden, &covers.read_only, &replaced}) {
        for (const fs::path path : *paths) {
            for (fs::path parent = path.parent_path(); parent.has_relative_path();
                 parent = parent.parent_path()) {
                if (::access(parent.parent_path().c_str(), W_OK) == 0) {
                    deepest_first.insert(parent);
                }
            }
        }
    }
    const fs::path soon_hidden = covers.hidden.at(0);
    graft("/", soon_hidden);
    for (const fs::path& parent : deepest_first) {
        cover(soon_hidden / parent.relative_path());
    }
}

/// In a user namespace root's files seem to be nobody's, and ssh refuses to include such a file.
void adopt_ssh_includes() {
    const fs::path folder = "/etc/ssh/ssh_config.d";
    std::error_code failure;
    StringMap files;
    for (const auto& entry : fs::directory_iterator(folder, failure)) {
        if (entry.is_regular_file(failure) && ::access(entry.path().c_str(), R_OK) == 0) {
            files[entry.path()] = read_file(entry, 64 << 10).value_or("");
        }
    }
    if (!files.empty() && ::geteuid() != 0) {
        cover(folder);
        for (const auto& [path, text] : files) {
            write_file(path, text);
        }
        seal(folder);
    }
}

}  // namespace

void put_in_place(const fs::path& from, const fs::path& to) {
    const Fd tree(::open_tree(AT_FDCWD, from.c_str(),
                              OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_SYMLINK_NOFOLLOW));
    check(tree ? ::move_mount(tree.get(), "", AT_FDCWD, to.c_str(), MOVE_MOUNT_F_EMPTY_PATH) : -1,
          "replace", to);
}

void require_mount_namespace() {
    // In a child, because Ubuntu grants the namespace and then refuses every use of it.
    const pid_t child = ::fork();
    if (child == 0) {
        try {
            enter_namespace();
            cover("/dev");
        } catch (const Error&) {
            ::_exit(1);
        }
        ::_exit(0);
    }
    if (child < 0 || wait_for(child) != 0) {
        throw Error("unsupported",
                    "it gives no mount namespace; that needs Linux 5.12, and user namespaces "
                    "(user.max_user_namespaces, kernel.apparmor_restrict_unprivileged_userns)");
    }
}

void enter_own_mounts() {
    if (static bool has_entered = false; !std::exchange(has_entered, true)) {
        enter_namespace();
        adopt_ssh_includes();
    }
}

Fd mounts_of(pid_t process) { return open_file(fmt::format("/proc/{}/ns/mnt", process), O_RDONLY); }

void join_mounts(const Fd& mounts) {
    const fs::path folder = fs::current_path();
    if (fs::equivalent(fmt::format("/proc/self/fd/{}", mounts.get()), "/proc/self/ns/mnt")) {
        return;
    }
    if (::geteuid() != 0) {
        const Fd owner(::ioctl(mounts.get(), NS_GET_USERNS));
        check(::setns(owner.get(), CLONE_NEWUSER), "join", "the task's user namespace");
    }
    check(::setns(mounts.get(), CLONE_NEWNS), "join", "the task's mounts");
    fs::current_path(folder);
}

void apply_covers(const Covers& covers) {
    enter_namespace();
    std::map<fs::path, Fd> shown;
    for (const Strings* folders : {&covers.shown, &covers.opened}) {
        for (const auto& folder : *folders) {
            shown[folder] = open_file(folder, O_PATH);
        }
    }
    adopt_ssh_includes();
    for (const auto& [path, source] : covers.replaced) {
        put_in_place(source, path);
    }
    for (const auto& path : covers.read_only) {
        graft(path, path);
        seal(path);
    }
    pin_parents(covers);
    std::for_each(covers.hidden.begin(), covers.hidden.end(), cover);
    for (const auto& [folder, source] : shown) {
        fs::create_directories(folder);
        graft(fmt::format("/proc/self/fd/{}", source.get()), folder);
    }
    std::for_each(covers.hidden.begin(), covers.hidden.end(), seal);
    std::for_each(covers.opened.begin(), covers.opened.end(), unseal);
    fs::current_path(fs::current_path());  // Onto whatever has been mounted there.
    // Any other user loses the right to unmount with the next program start.
    ::prctl(PR_CAPBSET_DROP, CAP_SYS_ADMIN);
}

}  // namespace pastor
