#include "runner/workspace/durability.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <set>
#include <thread>

#include "core/base/error.hpp"
#include "runner/round/linux.hpp"

namespace pastor {

void sync_file_systems(const std::vector<fs::path>& folders) {
    std::set<dev_t> synced;
    for (const fs::path& folder : folders) {
        struct stat facts {};
        if (::stat(folder.c_str(), &facts) == 0 && synced.insert(facts.st_dev).second &&
            ::syncfs(open_file(folder, O_RDONLY | O_DIRECTORY).get()) != 0) {
            throw system_failure("sync " + folder.string());
        }
    }
}

void mark_unsynced(const WorkspaceFolder& folder) { write_file(folder.unsynced(), boot_id()); }

void sync_workspace(const WorkspaceFolder& folder, const WorkspaceRecord& record) {
    const auto unmark = [&] {
        if (fs::remove(folder.unsynced())) {
            sync_folder(folder.path);
        }
    };
    try {
        sync_file_systems({folder.path, record.outer, record.is_worktree() ? record.source : ""});
    } catch (const Error&) {
        unmark();  // Or hours of work would count as never made.
        throw;
    }
    unmark();
}

void sync_new_workspace_soon(const WorkspaceFolder& folder, const WorkspaceRecord& record) {
    if (!fs::exists(folder.unsynced())) {
        return;
    }
    std::thread([folder, record] {
        try {
            sync_workspace(folder, record);
        } catch (const std::exception&) {
            // Collecting syncs again.
        }
    }).detach();
}

bool never_reached_disk(const WorkspaceFolder& folder) {
    const auto boot = read_file(folder.unsynced(), 100);
    return boot && *boot != boot_id();
}

}  // namespace pastor
