#include "runner/walls/writable.hpp"

#include "core/base/process.hpp"
#include "profiles/modes/modes.hpp"
#include "runner/walls/tool_folders.hpp"

namespace pastor {
namespace {

/// The folder that a file such as `.git` or `commondir` points to; else `otherwise`.
fs::path pointed_to(const fs::path& file, std::string_view label, const fs::path& otherwise) {
    const std::string text = fs::is_regular_file(file) ? read_file(file, 1 << 20).value_or("") : "";
    return !text.empty() && text.starts_with(label)
               ? file.parent_path() / trim(text.substr(label.size()))
               : otherwise;
}

/// Not `.git` itself: whoever can make a file there can replace the config.
Strings what_a_fetch_writes(const Repo& repo) {
    Strings paths{repo.own / "FETCH_HEAD", repo.common / "objects", repo.common / "refs",
                  repo.common / "logs", repo.common / "reftable"};
    std::erase_if(paths, [](const std::string& path) { return fs::is_symlink(path); });
    return paths;
}

Strings what_work_writes(const Plan& plan, const RoundContext& context,
                         const std::optional<Repo>& repo) {
    const fs::path home = variable(context.environment, "HOME");
    Strings paths = tool_folders(context.command_environment(), context.workdir);
    paths.push_back(context.workdir);
    std::error_code ignored;
    if (repo) {
        // A home folder may itself be a repo.
        paths.insert(paths.end(),
                     {fs::equivalent(repo->root, home, ignored) ? context.workdir : repo->root,
                      repo->own, repo->common});
    }
    for (const auto& written : plan.writable) {
        paths.push_back(expand_home(written, home.native()));
    }
    return paths;
}

}  // namespace

std::optional<fs::path> repo_root_of(fs::path folder) {
    for (std::error_code ignored; !fs::exists(folder / ".git", ignored);
         folder = folder.parent_path()) {
        if (!folder.has_relative_path()) {
            return std::nullopt;
        }
    }
    return folder;
}

Strings writable_paths(const Plan& plan, const RoundContext& context) {
    const auto repo = repo_of(plan, context);
    Strings paths;
    if (plan.mode == Mode::workspace) {
        paths = what_work_writes(plan, context, repo);
    } else if (repo && (may_fetch(plan.lists.allow) || plan.oversight.may_ask(plan.mode))) {
        paths = what_a_fetch_writes(*repo);
    }
    paths.insert(paths.end(), {context.temp, context.out(), "/dev/null", "/dev/tty"});
    for (auto& path : paths) {  // So that a link which is put in the place of one can be noticed.
        std::error_code absent;
        path = fs::weakly_canonical(path, absent);
    }
    return paths;
}

std::optional<Repo> repo_of(const Plan& plan, const RoundContext& context) {
    const auto root = plan.repo ? repo_root_of(fs::canonical(context.workdir)) : std::nullopt;
    if (!root) {
        return std::nullopt;
    }
    // An earlier round could have written any of these pointers, so each must be pointed back at.
    std::error_code absent;
    const fs::path entry = *root / ".git";
    const fs::path own = fs::weakly_canonical(pointed_to(entry, "gitdir:", entry));
    if (fs::equivalent(pointed_to(own / "gitdir", "", ""), entry, absent) &&
        own.parent_path().filename() == "worktrees" && !begins_with(own, *root)) {
        return Repo{*root, own, own.parent_path().parent_path()};
    }
    const auto modules = own.native().find("/.git/modules/");
    const bool is_submodule =
        modules != std::string::npos && begins_with(*root, own.native().substr(0, modules));
    return begins_with(own, *root) || is_submodule ? std::optional(Repo{*root, own, own})
                                                   : std::nullopt;
}

}  // namespace pastor
