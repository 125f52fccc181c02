#include "runner/workspace/overlay.hpp"

#include <fcntl.h>
#include <sys/mount.h>
#include <unistd.h>

#include "core/base/process.hpp"
#include "runner/walls/mounts.hpp"
#include "runner/workspace/file_tree.hpp"

namespace pastor {
namespace {

/// Over `upper` itself. The layers are named by descriptors, since a path may hold a comma.
/// Returns that of `upper`, which leads beneath the mount.
Fd mount_overlay(const fs::path& lower, const fs::path& upper,
                 const std::optional<fs::path>& work) {
    const Fd below = open_file(lower, O_PATH);
    Fd above = open_file(upper, O_PATH);
    const Fd scratch = work ? open_file(*work, O_PATH) : Fd();
    // Without `volatile`, each unmount waits for all that anyone has written to the disk.
    const std::string layers =
        work ? fmt::format(
                   "lowerdir=/proc/self/fd/{},upperdir=/proc/self/fd/{},workdir=/proc/self/fd/"
                   "{},volatile",
                   below.get(), above.get(), scratch.get())
             : fmt::format("lowerdir=/proc/self/fd/{}:/proc/self/fd/{}", above.get(), below.get());
    if (::mount("pastor", upper.c_str(), "overlay", 0, (layers + ",userxattr,index=off").c_str()) !=
        0) {
        throw system_failure("mount the overlay on " + upper.string());
    }
    return above;
}

}  // namespace

bool can_mount_overlay(const fs::path& outer) {
    const fs::path trial = outer / "overlay";
    for (const char* folder : {"lower/old", "upper", "work"}) {
        fs::create_directories(trial / folder);
    }
    const pid_t child = ::fork();
    if (child == 0) {
        try {
            enter_own_mounts();
            mount_overlay(trial / "lower", trial / "upper", trial / "work");
            // This takes extended attributes, without which the mount succeeds all the same.
            fs::remove(trial / "upper/old");
            fs::create_directory(trial / "upper/old");
        } catch (const std::exception&) {
            ::_exit(1);
        }
        ::_exit(0);
    }
    const bool works = child > 0 && wait_for(child) == 0;
    remove_tree(trial);
    return works;
}

Overlay::Overlay(const WorkspaceRecord& record, Access access) {
    if (record.lower.empty()) {
        return;
    }
    if (!fs::exists(fs::path(record.lower) / "tree")) {
        throw Error(
            "runtime_error",
            "{} has been removed, so {} has only the files that the task changed; copy those out",
            record.lower, record.checkout);
    }
    enter_own_mounts();
    for (const auto& [layer, upper] :
         {std::pair("tree", record.checkout), std::pair("home", record.home)}) {
        if (upper.empty()) {
            continue;
        }
        std::optional<fs::path> work;
        if (access == Access::write) {
            work = fs::path(record.outer) / "overlay" / layer;
            remove_tree(*work);  // A volatile mount leaves a mark that refuses the next.
            fs::create_directories(*work);
        }
        mounted_[upper] = mount_overlay(fs::path(record.lower) / layer, upper, work);
    }
}

std::map<fs::path, fs::path> Overlay::uppers() const {
    std::map<fs::path, fs::path> paths;
    for (const auto& [folder, upper] : mounted_) {
        paths[folder] = fmt::format("/proc/self/fd/{}", upper.get());
    }
    return paths;
}

Overlay::~Overlay() {
    for (const auto& [folder, upper] : mounted_) {
        ::umount2(folder.c_str(), MNT_DETACH);
    }
}

}  // namespace pastor
