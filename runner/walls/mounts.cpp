#include "runner/walls/mounts.hpp"

#include <fcntl.h>
#include <linux/capability.h>
#include <linux/nsfs.h>
#include <mntent.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include <set>

#include "core/base/error.hpp"
#include "core/base/process.hpp"
#include "runner/round/system_fixes.hpp"

namespace pastor {
namespace {

void check(int result, const char* action, const fs::path& path) {
    if (result != 0) {
        throw system_failure(fmt::format("{} {}", action, path.string()));
    }
}

void propagate(unsigned long how) {
    check(::mount(nullptr, "/", nullptr, MS_REC | how, nullptr), "detach", "/");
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
    propagate(MS_SLAVE);
}

void cover(const fs::path& folder) {
    check(::mount("pastor", folder.c_str(), "tmpfs", MS_NOSUID | MS_NODEV, "size=256k,mode=755"),
          "cover", folder);
}

void graft(const fs::path& from, const fs::path& to) {
    check(::mount(from.c_str(), to.c_str(), nullptr, MS_BIND | MS_REC, nullptr), "bind", to);
}

/// Before Linux 5.12, each mount is changed by itself, and has to keep its other flags.
int remount(const char* point, unsigned long flags) {
    static_assert(int{ST_NOSUID} == MS_NOSUID && int{ST_NODEV} == MS_NODEV &&
                  int{ST_NOEXEC} == MS_NOEXEC);
    struct statvfs facts {};
    return ::statvfs(point, &facts) != 0
               ? -1
               : ::mount(nullptr, point, nullptr,
                         MS_REMOUNT | MS_BIND | flags |
                             (facts.f_flag & (ST_NOSUID | ST_NODEV | ST_NOEXEC)),
                         nullptr);
}

void seal_one_by_one(const fs::path& path) {
    const std::unique_ptr<FILE, int (*)(FILE*)> table(::setmntent("/proc/self/mounts", "re"),
                                                      ::endmntent);
    check(table ? 0 : -1, "list the mounts in", path);
    const fs::path real = fs::canonical(path);
    std::set<std::string> points{real};
    while (const mntent* entry = ::getmntent(table.get())) {
        if (begins_with(entry->mnt_dir, real)) {
            points.insert(entry->mnt_dir);
        }
    }
    for (const std::string& point : points) {
        // One that is covered, or closed to this user, is out of the task's reach too.
        if (remount(point.c_str(), MS_RDONLY) != 0 &&
            (point == real || !contains(std::array{ENOENT, ENOTDIR, EINVAL, EACCES}, errno))) {
            throw system_failure("make read-only " + point);
        }
    }
}

void seal(const fs::path& path) {
    mount_attr read_only{};
    read_only.attr_set = MOUNT_ATTR_RDONLY;
    if (::mount_setattr(AT_FDCWD, path.c_str(), AT_RECURSIVE, &read_only, sizeof read_only) != 0) {
        check(errno == ENOSYS ? 0 : -1, "make read-only", path);
        seal_one_by_one(path);
    }
}

void unseal(const fs::path& path) { check(remount(path.c_str(), 0), "make writable", path); }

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
        throw Error("unsupported", "it gives no mount namespace; {}",
                    fix_for_namespaces(SystemFacts::of_this_machine(), NamespaceUser::runner));
    }
}

void freeze_mounts() {
    propagate(MS_PRIVATE);
    propagate(MS_SHARED);
}

void limit_writes_by_mounts(const Strings& paths, bool has_covers) {
    if (!has_covers) {
        enter_namespace();
    }
    // Copies that are taken first keep what is writable in them, and what is not.
    std::vector<std::pair<fs::path, Fd>> copies;
    for (const fs::path& path : std::set<fs::path>(paths.begin(), paths.end())) {
        std::error_code absent;
        if ((fs::is_directory(path, absent) || fs::is_regular_file(path, absent)) &&
            (copies.empty() || !begins_with(path, copies.back().first))) {
            copies.emplace_back(path,
                                ::open_tree(AT_FDCWD, path.c_str(),
                                            OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_RECURSIVE));
        }
    }
    if (!copies.empty() && copies[0].first == "/") {
        return;
    }
    seal("/");
    for (const auto& [path, copy] : copies) {
        check(::move_mount(copy.get(), "", AT_FDCWD, path.c_str(),
                           MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_SYMLINKS),
              "keep writable", path);
    }
    fs::current_path(fs::current_path());
    check(::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), "give up privileges under", "/");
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
