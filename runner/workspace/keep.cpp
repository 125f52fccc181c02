#include "runner/workspace/keep.hpp"

#include <fcntl.h>

#include "core/base/error.hpp"
#include "core/tasks/workspace.hpp"
#include "runner/workspace/file_tree.hpp"
#include "runner/workspace/import.hpp"
#include "runner/workspace/leftovers.hpp"
#include "runner/workspace/lfs.hpp"
#include "runner/workspace/starting_point.hpp"

namespace pastor {
namespace {

/// Puts `commit`, which is `kTipRef` in `from`, on the branch. The workspace may go after this.
void fetch_branch(const Git& into, const fs::path& from, const std::string& commit,
                  const std::string& branch, bool is_checked_out_by_task = false) {
    Strings fetch{"fetch",     "--no-write-fetch-head",
                  "--no-tags", "--no-recurse-submodules",
                  from,        fmt::format("{}:refs/heads/{}", kTipRef, branch)};
    if (is_checked_out_by_task) {
        fetch.emplace_back("--update-head-ok");
    }
    try {
        into.durably()(fetch);
    } catch (const Error& failure) {
        throw Error("runtime_error", "{}; --branch names another", failure.what());
    }
    // Git only warns when it refuses a commit whose history is cut short, as a shallow clone's is.
    if (into.commit("refs/heads/" + branch) != commit) {
        throw Error(
            "runtime_error",
            "{} lacks the history that {:.12} builds on; run `git fetch` there, and keep again",
            into({"rev-parse", "--absolute-git-dir"}), commit);
    }
}

/// Onto a branch of the user's own checkout of that submodule.
void save_submodule(const View& view, const std::string& path, const std::string& commit,
                    const std::string& branch) {
    const WorkspaceRecord& record = view.record();
    const fs::path users = fs::path(record.root) / path;
    const fs::path tasks = fs::path(record.checkout) / path;
    const fs::path git_dir = TaskRepo(tasks / ".git", tasks, view.environment())
                                 .git()({"rev-parse", "--absolute-git-dir"});
    const bool is_tasks =
        (begins_with(git_dir, record.git_dir) || begins_with(git_dir, record.checkout)) &&
        has_only_own_objects(git_dir, {});
    if (record.root.empty() || !lies_within(users, record.root) || !fs::exists(users / ".git") ||
        !is_tasks) {
        throw Error("runtime_error",
                    "only {} has the commit {:.12}, and the repo has no checkout of that submodule "
                    "to take it; push it from there, or run `git submodule update --init` in the "
                    "repo, and keep again",
                    tasks.string(), commit);
    }
    const fs::path scratch = view.path() / "submodule.git";
    remove_tree(scratch);
    make_repository(scratch, {git_dir / "objects"}, commit, true);
    if (is_plain_file(git_dir / "shallow")) {
        copy_shallow_list(git_dir, scratch);
    }
    write_file(scratch / "packed-refs", fmt::format("{} {}\n", commit, kTipRef));
    fetch_branch(
        Git::as_user({}, view.environment()).in(users).setting("fetch.fsckObjects", "true"),
        scratch, commit, branch);
}

/// `name`, or the next one that is free or has an earlier state of this very change.
std::string free_branch(const Git& users, const Git& own, const std::string& name,
                        const std::string& base, const std::string& own_branch) {
    const auto is_free = [&](const std::string& branch) {
        const auto there =
            branch == own_branch ? std::nullopt : users.commit("refs/heads/" + branch);
        return !there || (own.ask({"merge-base", "--is-ancestor", *there, kTipRef}) &&
                          !own.ask({"merge-base", "--is-ancestor", *there, base}));
    };
    std::string branch = name;
    for (int number = 2; !is_free(branch); ++number) {
        branch = fmt::format("{}-{}", name, number);
    }
    return branch;
}

bool changes_a_submodule(const View& view) {
    return view.own()({"diff-tree", "-r", view.record().base, kTipRef}).find(" 160000 ") !=
           std::string::npos;
}

}  // namespace

std::string make_branch(const View& view, const std::string& name, bool may_rename) {
    WorkspaceRecord record = view.record();
    const Git users = Git::as_user(record.source, view.environment());
    const std::string tip = view.own()({"rev-parse", "--verify", kTipRef});
    const Fd lock = lock_repository(record.source);
    std::string branch =
        may_rename ? free_branch(users, view.own(), name, record.base, record.own_branch) : name;

    if (fs::exists(record.checkout) && changes_a_submodule(view)) {
        for (const auto& [path, commit] :
             find_leftovers(view, take_snapshot(view)).unpushed_submodules) {
            save_submodule(view, path, commit, branch);
            record.saved_commits.push_back(commit);
        }
    }
    for (const auto& [id, file] : new_lfs_objects(view)) {
        // Which files it under its true id, wherever the user keeps such objects.
        users.reading(open_file(file, O_RDONLY))({"lfs", "clean"});
    }

    const std::string ref = "refs/heads/" + branch;
    const bool is_on_it = record.is_worktree() && view.task_repo() &&
                          view.task_repo()->git().ask({"symbolic-ref", "HEAD"}) == ref;
    if (!users.ask({"merge-base", "--is-ancestor", tip, ref})) {
        fetch_branch(users, view.folder().repository(), tip, branch, is_on_it);
    }
    if (is_on_it) {  // So that the user can check it out, even if the workspace has to stay.
        Git::without_user_config(record.git_dir, view.environment())
            .sealed(record.source)({"update-ref", "--no-deref", "HEAD", view.head().value()});
    }
    if (branch == record.own_branch) {
        record.own_branch.clear();
    }
    view.folder().save(record);
    return branch;
}

std::string make_branch_again(const fs::path& scratch, const frame::WorkspaceRequest& order,
                              const StringMap& environment) {
    const Change& change = order.plan.value().change.value();
    if (!is_commit_id(change.tip) || !is_commit_id(change.base) ||
        !is_commit_id(change.foundation)) {
        throw Error("runtime_error", "the head has no commit of it");
    }
    const SourceRepo source = find_source(order.plan->repo.value(), {}, environment);
    choose_start(source, {.own = scratch, .ref = {}, .is_settled = true}, environment);
    const Git own = Git::without_user_config(scratch, environment);
    const Git users = Git::as_user(source.git_dir, environment);
    if (!own.commit(change.tip)) {
        require_foundation(scratch, source.remote, change, environment);
        take_lfs_objects(own, take_bundle(own, from_hex(order.bundle)), users);
    }
    own({"update-ref", kTipRef, change.tip});
    const Fd lock = lock_repository(source.git_dir);
    std::string branch =
        order.may_rename ? free_branch(users, own, order.branch, change.base, "") : order.branch;
    if (!users.ask({"merge-base", "--is-ancestor", change.tip, "refs/heads/" + branch})) {
        fetch_branch(users, scratch, change.tip, branch);
    }
    return branch;
}

void make_bundle(const View& view) {
    const Git own = view.own();
    Strings create{"bundle", "create", "--quiet", view.folder().bundle(), kTipRef};
    std::string entries;
    for (const auto& [id, file] : new_lfs_objects(view)) {
        entries += fmt::format("100644 blob {}\t{}\n",
                               own({"hash-object", "-w", "--no-filters", file}), id);
    }
    if (!entries.empty()) {
        const std::string tree = own.reading(std::string_view(entries))({"mktree"});
        own({"update-ref", kLfsRef, commit_as_pastor(own, tree, "Git LFS objects")});
        create.emplace_back(kLfsRef);
    }
    if (!view.record().base.empty()) {
        create.push_back("^" + view.record().known_commit());
    }
    own(create);
}

}  // namespace pastor
