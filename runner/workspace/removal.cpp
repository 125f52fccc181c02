#include "runner/workspace/removal.hpp"

#include <fmt/core.h>

#include "runner/workspace/durability.hpp"
#include "runner/workspace/file_tree.hpp"

namespace pastor {
namespace {

/// The checkout that a worktree's git folder points back at.
fs::path checkout_of(const fs::path& git_dir) {
    std::error_code absent;
    const fs::path link = git_dir / "gitdir";
    if (!fs::is_regular_file(link, absent) || fs::file_size(link, absent) > 8192) {
        return {};
    }
    return (git_dir / trim(read_file(link, 8192).value_or(""))).lexically_normal().parent_path();
}

std::optional<std::string> remove_own_branch(const WorkspaceFolder& folder,
                                             const WorkspaceRecord& record,
                                             const StringMap& environment) {
    const Git users = Git::without_user_config(record.source, environment);
    const Git own = Git::without_user_config(folder.repository(), environment);
    const std::string ref = "refs/heads/" + record.own_branch;
    const auto tip = users.commit(ref);
    if (!tip) {
        return std::nullopt;
    }
    if (tip != record.base && !own.ask({"merge-base", "--is-ancestor", *tip, record.base}) &&
        !own.ask({"merge-base", "--is-ancestor", *tip, kTipRef})) {
        return fmt::format("The branch {} stays, since it has commits that were not collected.",
                           record.own_branch);
    }
    if (is_checked_out(users, record.own_branch) ||
        !users.ask({"update-ref", "--no-deref", "-d", ref, *tip})) {
        return fmt::format("The branch {} stays, since it is in use.", record.own_branch);
    }
    return std::nullopt;
}

}  // namespace

bool has_its_git_folder(const WorkspaceRecord& record) {
    std::error_code absent;
    return fs::is_directory(fs::symlink_status(record.git_dir, absent)) &&
           (!record.is_worktree() || checkout_of(record.git_dir) == record.checkout);
}

bool is_checked_out(const Git& repo, const std::string& branch) {
    return !repo({"for-each-ref", "--format=%(worktreepath)", "refs/heads/" + branch}).empty();
}

Strings unregister_worktree(const WorkspaceFolder& folder, const StringMap& environment) {
    auto record = folder.load();
    if (!record) {
        return {};
    }
    // From here on, what is missing from it is no change of the task's.
    if (std::exchange(record->checked_out, false)) {
        folder.begin_removal();
    }
    if (!record->is_worktree()) {
        return {};
    }
    const Fd lock = lock_repository(record->source);
    std::error_code absent;
    for (const auto& entry :
         fs::directory_iterator(fs::path(record->source) / "worktrees", absent)) {
        // A power cut may have emptied the file that says whose it is.
        if (begins_with(checkout_of(entry), record->outer) ||
            (entry.path() == record->git_dir && never_reached_disk(folder))) {
            remove_tree(entry);
        }
    }
    const auto left =
        record->own_branch.empty() ? std::nullopt : remove_own_branch(folder, *record, environment);
    record->source.clear();
    try {
        folder.save(*record);
    } catch (const Error&) {
        // A full disk has room only once the files are gone. Until then, this is done again.
    }
    return left ? Strings{*left} : Strings{};
}

void remove_workspace(const WorkspaceFolder& folder, const StringMap& environment) {
    unregister_worktree(folder, environment);
    const auto record = folder.load();
    if (!record) {
        return;
    }
    for (const fs::path& part : {fs::path(record->outer), folder.repository(), folder.bundle(),
                                 folder.instructions(), folder.git_copies(), folder.of_setup().path,
                                 folder.copied_secrets(), folder.unsynced()}) {
        remove_tree(part);
    }
    WorkspaceRecord blank;
    blank.outer = record->outer;  // A later round works at the same path.
    folder.save(blank);
}

void remove_scratch_workspace(const fs::path& claims, const std::string& launch) {
    const WorkspaceFolder folder = WorkspaceFolder::of_scratch(claims, launch);
    if (const auto record = folder.load()) {
        remove_tree(record->outer);
        remove_tree(folder.path);
    }
}

}  // namespace pastor
