#include "runner/walls/writable.hpp"

#include "core/base/process.hpp"
#include "profiles/modes/modes.hpp"
#include "runner/walls/repo.hpp"
#include "runner/walls/tool_folders.hpp"

namespace pastor {
namespace {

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

}  // namespace pastor
