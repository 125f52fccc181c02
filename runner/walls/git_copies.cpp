#include "runner/walls/git_copies.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "core/base/process.hpp"
#include "runner/workspace/file_tree.hpp"
#include "runner/workspace/git.hpp"

namespace pastor {
namespace {

constexpr std::size_t kMaxGitConfigBytes = 16 << 20;

}  // namespace

GitCopies::GitCopies(const Plan& plan, RoundContext& context, WorkspaceFolder folder)
    : folder_(std::move(folder)),
      links_(context.folder / "git"),
      root_(fs::canonical(context.workdir)) {
    fs::create_directories(folder_.git_copies());
    fs::create_directory(links_);
    if (const auto repo = repo_of(plan, context)) {
        root_ = repo->root;
        lock_ = lock_repository(repo->common);
        placeholders_lock_ = Fd(::open((repo->common / "refs").c_str(), O_RDONLY | O_CLOEXEC));
        ::flock(placeholders_lock_.get(), LOCK_SH);
        cover_repo(*repo);
    }
    cover_global_config(context);
}

void GitCopies::replace(const fs::path& original) {
    const bool is_folder = fs::is_directory(original);
    const fs::path copy = folder() / folder_.copy_of(original).filename();
    if (!is_present(copy)) {
        const fs::path draft = links_ / "draft";
        if (is_folder) {
            fs::copy(original, draft,
                     fs::copy_options::recursive | fs::copy_options::copy_symlinks);
        } else {
            write_file(draft, read_file(original, kMaxGitConfigBytes).value_or(""));
        }
        fs::rename(draft, copy);
    }
    // Git saves its config by a rename, which a mount would stop. But it follows a link first.
    const fs::path link = links_ / copy.filename();
    if (!is_folder) {
        fs::create_symlink(copy, link);
    }
    replaced_[original] = is_folder ? copy : link;
}

void GitCopies::cover_git_folder(const fs::path& git_dir, bool is_used) {
    std::error_code ignored;
    const bool is_linked =
        git_dir.parent_path().filename() == "worktrees" || is_present(git_dir / "commondir");
    (is_linked ? read_only_ : never_there_).push_back(git_dir / "commondir");
    if (!is_linked) {
        fs::create_directory(git_dir / "hooks", ignored);
    }
    // Nothing can be mounted on what is not there, and to git an empty one is the same.
    placeholders_.push_back(git_dir / "config.worktree");
    const Fd made(
        ::open(placeholders_.back().c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    for (const char* name : {"config", "config.worktree", "hooks"}) {
        const fs::path path = git_dir / name;
        if (!fs::exists(path, ignored)) {
            continue;
        }
        // A link to hooks that the repo tracks: an edit to a copy of those would be lost.
        if (is_used && !(fs::is_symlink(path) && fs::is_directory(path))) {
            replace(path);
        } else {
            read_only_.push_back(path);
        }
    }
}

void GitCopies::cover_repo(const Repo& repo) {
    const bool is_worktree = repo.own != repo.common;
    cover_git_folder(repo.common, true);
    std::error_code absent;
    for (const auto& entry : fs::directory_iterator(repo.common / "worktrees", absent)) {
        if (entry.is_directory(absent)) {
            cover_git_folder(entry, entry.path() == repo.own);
        }
    }
    for (const fs::path git_dir : folders_with(repo.own / "modules", "objects")) {
        if (is_present(git_dir / "HEAD")) {
            cover_git_folder(git_dir, true);
        }
    }
    if (is_worktree) {
        // A worktree has submodules of its own, and what it ignores is its own affair.
        if (fs::is_directory(repo.common / "modules")) {
            read_only_.push_back(fs::canonical(repo.common / "modules"));
        }
        fs::create_directory(repo.common / "info", absent);
        if (fs::is_directory(fs::symlink_status(repo.common / "info"))) {
            replace(repo.common / "info");
        }
    }
    if (fs::is_regular_file(repo.root / ".git")) {
        read_only_.push_back(fs::canonical(repo.root / ".git"));
    }
}

void GitCopies::cover_global_config(RoundContext& context) {
    const fs::path home = variable(context.environment, "HOME");
    const fs::path xdg = variable(context.command_environment(), "XDG_CONFIG_HOME");
    const fs::path chosen = variable(context.environment, "GIT_CONFIG_GLOBAL");
    // The first that exists is the one that `git config --global` writes.
    for (const fs::path& file :
         chosen.empty() ? std::vector{home / ".gitconfig",
                                      (xdg.empty() ? home / ".config" : xdg) / "git/config"}
                        : std::vector{chosen}) {
        if (std::error_code absent; fs::is_regular_file(file, absent)) {
            // Among dotfiles it is the very thing that the task works on.
            if (!lies_within(file.parent_path(), root_)) {
                replace(fs::canonical(file.parent_path()) / file.filename());
            }
            return;
        }
    }
    if (chosen.empty() && !lies_within(home, root_) &&
        find_program("git", variable(context.environment, "PATH")) &&
        Git::as_user({}, context.environment).ignores_config_variables()) {
        // Only a file that exists can be covered.
        open_file(home / ".gitconfig", O_WRONLY | O_CREAT);
        return replace(fs::canonical(home) / ".gitconfig");
    }
    context.environment["GIT_CONFIG_GLOBAL"] = folder() / "global";
}

void GitCopies::remove_redirects() const {
    for (const auto& path : never_there_) {
        std::error_code ignored;
        fs::remove(path, ignored);
    }
}

void GitCopies::tidy() const {
    remove_redirects();
    std::error_code ignored;
    const auto same_file = [&](const fs::path& copy, const fs::path& original) {
        if (fs::is_symlink(copy, ignored)) {
            return fs::read_symlink(copy, ignored) == fs::read_symlink(original, ignored);
        }
        return fs::is_regular_file(copy, ignored) && fs::is_regular_file(original, ignored) &&
               ::access(copy.c_str(), R_OK) == 0 && ::access(original.c_str(), R_OK) == 0 &&
               std::max(fs::file_size(copy, ignored), fs::file_size(original, ignored)) <
                   kMaxGitConfigBytes &&
               read_file(copy, kMaxGitConfigBytes) == read_file(original, kMaxGitConfigBytes);
    };
    for (const auto& [original, source] : replaced_) {
        const fs::path copy = folder_.copy_of(original);
        const bool is_same =
            fs::is_directory(fs::symlink_status(copy, ignored))
                ? std::all_of(fs::directory_iterator(copy, ignored), {},
                              [&, &from = original](const auto& entry) {
                                  return same_file(entry, from / entry.path().filename());
                              })
                : same_file(copy, original);
        if (is_same) {
            fs::remove_all(copy, ignored);
        }
    }
    // Only the last round removes them, since that would take away another's mounts.
    if (::flock(placeholders_lock_.get(), LOCK_EX | LOCK_NB) == 0) {
        for (const auto& path : placeholders_) {
            if (fs::file_size(path, ignored) == 0) {
                fs::remove(path, ignored);
            }
        }
    }
    ::flock(placeholders_lock_.get(), LOCK_UN);
    fs::remove(folder_.git_copies(), ignored);
    fs::remove(folder_.path, ignored);
}

}  // namespace pastor
