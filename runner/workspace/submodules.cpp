#include "runner/workspace/submodules.hpp"

#include "runner/workspace/file_tree.hpp"

namespace pastor {

void check_out_submodules(const Git& git, const fs::path& checkout) {
    git({"submodule", "--quiet", "update", "--init", "--recursive", "--checkout"});
    // The deepest first, since its git folder lies in its parent's.
    Strings folders = folders_with(checkout, ".git");
    std::sort(folders.rbegin(), folders.rend());
    for (const fs::path folder : folders) {
        const fs::path link = folder / ".git";
        if (folder == checkout || fs::is_directory(link)) {
            continue;
        }
        const fs::path git_dir = git.in(folder)({"rev-parse", "--absolute-git-dir"});
        git.in(folder)({"config", "--unset", "core.worktree"});
        fs::remove(link);
        // A worktree's submodules lie in the user's repo, which may be on another disk.
        fs::copy(git_dir, link, fs::copy_options::recursive | fs::copy_options::copy_symlinks);
        fs::remove_all(git_dir);
    }
}

}  // namespace pastor
