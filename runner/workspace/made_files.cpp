#include "runner/workspace/made_files.hpp"

#include "runner/workspace/file_tree.hpp"

namespace pastor {
namespace {

bool is_newer_than_setup(const WorkspaceRecord& record, const fs::path& file, fs::file_type type) {
    std::error_code absent;
    return type == fs::file_type::regular && file.extension() != ".pyc" &&
           fs::last_write_time(file, absent).time_since_epoch().count() > record.made_at;
}

}  // namespace

bool has_changed_since_setup(const WorkspaceRecord& record, const std::string& path) {
    const fs::path made = fs::path(record.checkout) / path;
    std::error_code absent;
    if (fs::weakly_canonical(made.parent_path(), absent) != made.parent_path()) {
        return false;  // The task has put a link there, which the snapshot has.
    }
    bool has_changed = false;
    const auto look = [&](const fs::path& file, fs::file_type type) {
        // Tools keep their caches in hidden folders.
        const std::string inner = "/" + file.native().substr(made.native().size());
        has_changed = has_changed || (inner.find("/.") == std::string::npos &&
                                      is_newer_than_setup(record, file, type));
    };
    if (!path.ends_with('/')) {
        look(made, fs::symlink_status(made, absent).type());
    } else if (fs::is_directory(made, absent)) {
        for_each_file(made, look);
    }
    return has_changed;
}

bool is_repo_unchanged_since_setup(const WorkspaceRecord& record, const fs::path& repo) {
    bool is_same = record.made_at != 0 && fs::is_directory(fs::symlink_status(repo / ".git"));
    if (is_same) {
        // Git rewrites an index even to read it.
        for_each_file(repo, [&](const fs::path& file, fs::file_type type) {
            is_same = is_same &&
                      (file == repo / ".git/index" || !is_newer_than_setup(record, file, type));
        });
    }
    return is_same;
}

}  // namespace pastor
