#include "runner/workspace/leftovers.hpp"

#include <fmt/core.h>

#include <array>
#include <set>

#include "runner/workspace/file_tree.hpp"
#include "runner/workspace/made_files.hpp"

namespace pastor {
namespace {

/// A commit that was fetched by its id, as a submodule's may be, is on no remote's branch.
Strings fetched_commits(const fs::path& git_dir) {
    constexpr std::size_t kMaxBytes = 1 << 20;
    const fs::path file = git_dir / "FETCH_HEAD";
    Strings commits;
    if (is_plain_file(file) && fs::file_size(file) < kMaxBytes) {
        for (const auto& line : split(read_file(file, kMaxBytes).value(), '\n')) {
            // Not one of `git fetch .`, and none of the many that a refspec has put on a branch.
            if (!line.starts_with('-') && !line.ends_with(" of .") &&
                line.find("\t\t") != std::string::npos) {
                commits.push_back(line.substr(0, line.find('\t')));
            }
        }
    }
    return commits;
}

class Searcher {
public:
    Searcher(const View& view, const Snapshot& snapshot)
        : view_(view), record_(view.record()), snapshot_(snapshot) {}

    Leftovers run() {
        if (const auto& repo = view_.task_repo()) {
            if (record_.is_worktree()) {
                search_worktree(*repo);
            } else {
                search_clone(*repo);
            }
            search_git_folder();
        }
        for (const auto& folder : folders_with(record_.checkout, ".git")) {
            if (folder != record_.checkout || !is_own_git_entry()) {
                search_nested(folder);
            }
        }
        search_beside_repos();
        search_made();
        return std::move(found_);
    }

private:
    void unsaved(const std::string& what) {
        found_.unsaved.push_back(fmt::format("{} only in {}.", what, record_.checkout));
    }

    bool is_own_git_entry() const {
        return !record_.source.empty() &&
               !(record_.is_worktree() && fs::is_directory(fs::path(record_.checkout) / ".git"));
    }

    Strings saved() const {
        Strings commits = snapshot_.parents;
        commits.insert(commits.end(), {record_.base, record_.trusted});
        return commits;
    }

    void search_clone(const TaskRepo& repo) {
        Strings known = saved();
        for (auto& commit : fetched_commits(record_.git_dir)) {
            known.push_back(std::move(commit));
        }
        if (repo.has_commits_aside(known)) {
            unsaved("It has commits on other branches or in its stash, which are");
        }
        const Strings made = repo.history().made;
        std::set<std::string> tags = new_annotated_tags(repo);
        for (auto& name : made.empty() ? Strings{} : refs_at(repo, "refs/tags", made)) {
            tags.insert(std::move(name));
        }
        for (const auto& name : tags) {
            unsaved(fmt::format("Its tag {} is", name));
        }
    }

    /// Such a tag has a message of its own, whichever commit it is on. Older ones were fetched.
    std::set<std::string> new_annotated_tags(const TaskRepo& repo) const {
        const fs::path own = view_.folder().repository();
        const auto began = std::chrono::floor<Seconds>(
            std::chrono::file_clock::to_sys(fs::last_write_time(own / "HEAD")));
        const auto listed = repo.git().ask(
            {"for-each-ref", "--format=%(refname:lstrip=2) %(objectname) %(taggerdate:unix)",
             "refs/tags"});
        std::set<std::string> names;
        for (const auto& line : split(listed.value_or(""), '\n')) {
            if (const Strings words = split(line, ' ');
                words.size() == 3 &&
                std::strtoll(words[2].c_str(), nullptr, 10) >= began.time_since_epoch().count() &&
                !Git::without_user_config(own, view_.environment())
                     .ask({"cat-file", "-e", words[1]})) {
                names.insert(words[0]);
            }
        }
        return names;
    }

    /// The names of the refs that point at one of `commits`.
    static Strings refs_at(const TaskRepo& repo, const char* folder, const Strings& commits) {
        Strings names;
        const auto listed = repo.git().ask(
            {"for-each-ref", "--format=%(refname:lstrip=2) %(objectname) %(*objectname)", folder});
        for (const auto& line : split(listed.value_or(""), '\n')) {
            if (const Strings words = split(line, ' '); contains(commits, words.back())) {
                names.push_back(words[0]);
            }
        }
        return names;
    }

    /// Its branches, tags and stash are the user's repo's, and outlast it.
    void search_worktree(const TaskRepo& repo) {
        const TaskRepo::History history = repo.history();
        Strings own = history.abandoned;
        own.insert(own.end(), {"--glob=refs/worktree/*", "--glob=refs/rewritten/*"});
        Strings known = saved();
        known.insert(known.end(), {"--branches", "--tags"});
        if (repo.has_unsaved(own, known)) {
            unsaved("It has commits on no branch, which are");
        }

        Strings branches =
            history.made.empty() ? Strings{} : refs_at(repo, "refs/heads", history.made);
        if (!record_.own_branch.empty() && !contains(branches, record_.own_branch)) {
            branches.push_back(record_.own_branch);
        }
        for (const auto& branch : branches) {
            if (repo.has_unsaved({"refs/heads/" + branch}, saved())) {
                found_.remarks.push_back(
                    fmt::format("It left {} branch {}, which has commits that are not shown here.",
                                branch == record_.own_branch ? "its" : "the", branch));
            }
        }
        const std::string stash =
            repo.git()
                .ask({"log", "--walk-reflogs", "--format=%gs", "refs/stash", "--"})
                .value_or("");
        if (!record_.own_branch.empty() &&
            stash.find("n " + record_.own_branch + ": ") != std::string::npos) {
            found_.remarks.emplace_back(
                "It left work in the repo's stash, which is not shown here.");
        }
        if (record_.own_branch.empty() && view_.head() != record_.base) {
            found_.remarks.push_back(
                fmt::format("It has moved a branch that was there before, from {:.12}. Discarding "
                            "does not move it back.",
                            record_.base));
        }
    }

    void search_git_folder() {
        const fs::path git_dir = record_.git_dir;
        for (const char* name : {"rebase-merge", "rebase-apply", "sequencer", "MERGE_AUTOSTASH"}) {
            if (is_present(git_dir / name)) {
                unsaved("It stopped in the middle of a rebase or the like, whose state is");
                break;
            }
        }
        if (is_present(git_dir / "locked")) {
            found_.unsaved.emplace_back("Its worktree is locked; `git worktree unlock` frees it.");
        }
        std::error_code absent;
        for (const auto& entry : fs::directory_iterator(git_dir / "worktrees", absent)) {
            const fs::path link = entry.path() / "gitdir";
            const fs::path other(trim(is_plain_file(link) ? read_file(link, 65536).value() : ""));
            if (!begins_with(other, record_.checkout) &&
                (record_.is_enclosed || is_present(other))) {
                unsaved("It made another worktree, whose history is");
            }
        }
    }

    /// The commit that the tree has at that path, if a nested repo stands there.
    std::optional<std::string> gitlink_in(const std::string& tree, const std::string& path) const {
        const Strings words = split(view_.objects()
                                        .ask({"ls-tree", tree, "--", ":(literal)" + path})
                                        .value_or("")
                                        .substr(0, 80),
                                    ' ');
        return words.size() > 2 && words[0] == "160000"
                   ? std::optional(words[2].substr(0, words[2].find('\t')))
                   : std::nullopt;
    }

    bool is_submodule(const std::string& path) const {
        return view_.objects()
            .ask({"config", "--blob", snapshot_.tree + ":.gitmodules", "--fixed-value",
                  "--get-regexp", R"(\.path$)", path})
            .has_value();
    }

    void search_nested(const fs::path& folder) {
        const std::string path = folder.lexically_relative(record_.checkout);
        const TaskRepo repo(folder / ".git", folder, view_.environment());
        const auto git_dir = repo.git().ask({"rev-parse", "--absolute-git-dir"});
        if (!git_dir && !is_present(folder / ".git/objects")) {
            return;  // Some tools put an empty one in their caches.
        }
        searched_.insert({folder, git_dir.value_or("")});
        if (is_repo_unchanged_since_setup(record_, folder)) {
            return;
        }
        Strings known = fetched_commits(git_dir.value_or(""));
        known.insert(known.end(), record_.saved_commits.begin(), record_.saved_commits.end());
        if (const auto before =
                record_.base.empty() ? std::nullopt : gitlink_in(record_.base, path)) {
            known.push_back(*before);
        }
        const auto now = gitlink_in(snapshot_.tree, path);
        if (now && is_submodule(path) && repo.has_unsaved({*now}, known)) {
            found_.unpushed_submodules[path] = *now;
            known.push_back(*now);
        }
        if (git_dir && begins_with(*git_dir, fs::path(record_.source) / "worktrees") &&
            !begins_with(*git_dir, record_.git_dir)) {
            known.insert(known.end(), {"--branches", "--glob=refs/stash*"});  // The user's.
        }
        if (!git_dir || is_dirty(repo) || repo.has_commits_aside(known)) {
            unsaved(fmt::format("{} is a repo of its own, whose work is",
                                path == "." ? "Its top folder" : path));
        }
    }

    bool is_dirty(const TaskRepo& repo) const {
        Git git =
            repo.git()
                .with("GIT_OPTIONAL_LOCKS", "0")
                .setting("core.excludesfile",
                         personal_file(view_.users(), "core.excludesfile", view_.environment()));
        for (const char* key : {"core.autocrlf", "core.eol"}) {
            const std::string value = view_.users().value(key);
            git = value.empty() ? git : git.setting(key, value);
        }
        const Captured status = git.attempt({"status", "--porcelain", "--untracked-files=normal",
                                             "--no-renames", "--ignore-submodules=dirty"},
                                            4096);
        return !status.succeeded || !status.output.empty();
    }

    /// What the set-up made is left out of the snapshot, but the task may have worked on it.
    void search_made() {
        Strings changed;
        std::copy_if(
            record_.made_paths.begin(), record_.made_paths.end(), std::back_inserter(changed),
            [&](const std::string& path) { return has_changed_since_setup(record_, path); });
        if (changed.empty()) {
            return;
        }
        const Strings taken_in =
            view_.objects().list({"ls-tree", "-r", "-z", "--name-only", snapshot_.tree});
        std::erase_if(changed, [&](const std::string& path) { return contains(taken_in, path); });
        if (!changed.empty()) {
            unsaved(
                fmt::format("It changed {}, which the set-up made and git does not track. That is",
                            some_of(changed, 1)));
        }
    }

    void search_beside_repos() {
        std::error_code absent;
        for (const auto& path : snapshot_.gitlinks) {
            const fs::path folder = fs::path(record_.checkout) / path;
            if (!searched_.contains(folder) &&
                fs::is_directory(fs::symlink_status(folder, absent)) &&
                !fs::is_empty(folder, absent) && gitlink_in(snapshot_.tree, path)) {
                unsaved(
                    fmt::format("{} is a submodule that is not set up, so its files are", path));
            }
        }
        // Those of submodules that are no longer checked out.
        for (const auto& git_dir :
             view_.task_repo() ? folders_with(fs::path(record_.git_dir) / "modules", "objects")
                               : Strings{}) {
            // Its config names a work tree, which may be gone.
            const TaskRepo repo(git_dir, git_dir, view_.environment());
            if (!searched_.contains(git_dir) && is_present(fs::path(git_dir) / "HEAD") &&
                repo.has_commits_aside(fetched_commits(git_dir))) {
                unsaved(fmt::format("The submodule {} has commits that are",
                                    fs::path(git_dir).filename().string()));
            }
        }
        for (const fs::path& parent :
             std::set<fs::path>{record_.outer, fs::path(record_.checkout).parent_path()}) {
            for (const auto& entry : fs::directory_iterator(parent)) {
                const bool is_pastors =
                    begins_with(record_.checkout, entry) ||
                    (parent == record_.outer &&
                     contains(std::array{"objects", "lfs", "source.git", "overlay", "home"},
                              entry.path().filename()));
                if (!is_pastors) {
                    found_.unsaved.push_back(
                        fmt::format("It left {} beside its checkout.", entry.path().string()));
                }
            }
        }
    }

    const View& view_;
    const WorkspaceRecord& record_;
    const Snapshot& snapshot_;
    Leftovers found_;
    /// The folders of nested repos, and their git folders.
    std::set<std::string> searched_;
};

}  // namespace

Leftovers find_leftovers(const View& view, const Snapshot& snapshot) {
    return Searcher(view, snapshot).run();
}

}  // namespace pastor
