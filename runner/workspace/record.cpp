#include "runner/workspace/record.hpp"

#include "core/base/json.hpp"
#include "runner/workspace/durability.hpp"

namespace pastor {
namespace {

constexpr const char* kRecordFile = "record.json";
constexpr const char* kRecordOfRemoved = "removed.json";
constexpr std::size_t kLargestRecord = 64 << 20;

}  // namespace

PASTOR_JSON_FIELDS(WorkspaceRecord, outer, checkout, prefix, checked_out, source, borrowed, git_dir,
                   origin, base, trusted, own_branch, identity, no_touch, in_use, is_enclosed, root,
                   branch, saved_commits, recipe, setup, made, made_paths, made_at, lower, home,
                   foundation, default_branch, remote, pushed, kept)

std::optional<WorkspaceRecord> WorkspaceFolder::load() const {
    const auto current = read_file(path / kRecordFile, kLargestRecord);
    const auto text = current ? current : read_file(path / kRecordOfRemoved, kLargestRecord);
    if (!text) {
        return std::nullopt;
    }
    const Json json = parse_json(*text);
    auto record = json.get<WorkspaceRecord>();
    // Release 1.0.0 made every clone as for a sandbox.
    if (!json.contains("is_enclosed")) {
        record.is_enclosed = !record.is_worktree();
    }
    record.checked_out = record.checked_out && current && !never_reached_disk(*this);
    return record;
}

void WorkspaceFolder::save(const WorkspaceRecord& record) const {
    fs::create_directories(path);
    save_file(path / kRecordFile, json_line(record));
}

void WorkspaceFolder::begin_removal() const {
    fs::rename(path / kRecordFile, path / kRecordOfRemoved);
    sync_folder(path);
}

fs::path WorkspaceFolder::copy_of(const fs::path& original) const {
    // The whole path could be too long for a name.
    return git_copies() /
           fmt::format("{}-{}", short_hash(original.native()), original.filename().native());
}

std::vector<TaskId> tasks_with_workspaces(const fs::path& claims) {
    std::vector<TaskId> tasks;
    std::error_code absent;
    for (const auto& entry : fs::directory_iterator(claims / "workspaces", absent)) {
        if (const auto task = parse_task_name(entry.path().filename().native())) {
            tasks.push_back(*task);
        }
    }
    return tasks;
}

}  // namespace pastor
