#include "runner/workspace/record.hpp"

#include "core/base/json.hpp"
#include "runner/workspace/git.hpp"

namespace pastor {

PASTOR_JSON_FIELDS(WorkspaceRecord, outer, checkout, prefix, checked_out, source, borrowed, git_dir,
                   origin, base, trusted, own_branch, identity, no_touch, filters)

std::optional<WorkspaceRecord> WorkspaceFolder::load() const {
    const auto text = read_file(path / "record.json", 1 << 20);
    return text ? std::optional(parse_json(*text).get<WorkspaceRecord>()) : std::nullopt;
}

void WorkspaceFolder::save(const WorkspaceRecord& record) const {
    fs::create_directories(path);
    replace_file(path / "record.json", json_line(record));
}

void WorkspaceFolder::clear(const StringMap& environment) const {
    const auto record = load();
    if (!record) {
        return;
    }
    if (record->is_worktree() && !record->git_dir.empty()) {
        remove_tree(record->git_dir);
    }
    if (!record->own_branch.empty()) {
        Git::bare_of_config(record->source, environment)
            .attempt({"update-ref", "-d", "refs/heads/" + record->own_branch});
    }
    for (const fs::path& part :
         {fs::path(record->outer), repository(), index(), bundle(), instructions()}) {
        remove_tree(part);
    }
    WorkspaceRecord blank;
    blank.outer = record->outer;  // A later round works at the same path.
    save(blank);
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

void remove_tree(const fs::path& path) {
    std::error_code failure;
    if (fs::remove_all(path, failure); !failure) {
        return;
    }
    fs::permissions(path, fs::perms::owner_all, failure);
    for (fs::recursive_directory_iterator entry(path, failure); entry != end(entry);
         entry.increment(failure)) {
        if (fs::is_directory(entry->symlink_status(failure))) {
            fs::permissions(*entry, fs::perms::owner_all, failure);
        }
    }
    fs::remove_all(path);
}

}  // namespace pastor
