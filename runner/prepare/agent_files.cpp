#include "runner/prepare/agent_files.hpp"

#include "agents/adapter.hpp"
#include "agents/setup/own_setup.hpp"
#include "runner/workspace/commit_files.hpp"
#include "runner/workspace/start.hpp"

namespace pastor {
namespace {

/// Writes the default branch's files for the agent below `into`, and returns the folder there that
/// stands for the task's own.
fs::path export_repos_setup(const Plan& plan, const Launch& launch, const WorkspaceFolder& folder,
                            const std::optional<WorkspaceRecord>& workspace, const fs::path& into) {
    const Strings tops = repo_setup_folders(adapter_for(plan.kind).traits);
    const auto export_from = [&](const Git& git, const std::string& commit,
                                 const std::string& prefix) {
        Strings pathspecs;
        for (const auto& top : tops) {
            pathspecs.push_back(fmt::format(":(literal){}{}", prefix, top));
        }
        export_files(git, commit, pathspecs, into);
        return into / prefix;
    };
    if (workspace) {
        const GitSettings users = GitSettings::of(own_git(folder.repository(), launch.login));
        return export_from(unfiltered_git(folder.repository(), users, launch.login),
                           workspace->trusted, workspace->prefix);
    }
    const fs::path& workdir = launch.context.workdir;
    if (std::none_of(tops.begin(), tops.end(),
                     [&](const std::string& top) { return fs::exists(workdir / top); }) ||
        !Git::as_user({}, launch.login).in(workdir).commit("HEAD")) {
        return into;
    }
    // The checkout is not read, since an earlier task may have written to it.
    const SourceRepo source = find_source(workdir, {}, launch.login);
    const fs::path own = into.parent_path() / "trusted.git";
    const StartingPoint start =
        choose_start(source, {.own = own, .ref = {}, .commit = source.head}, launch.login);
    return export_from(unfiltered_git(own, source.settings, launch.login), start.trusted,
                       source.prefix);
}

}  // namespace

Strings give_agent_files(const Plan& plan, Launch& launch, const WorkspaceFolder& folder,
                         const std::optional<WorkspaceRecord>& workspace) {
    if (adapter_for(plan.kind).traits.setup_folders.in_repo.empty()) {
        return {};
    }
    const fs::path scratch = launch.context.folder / "default-branch";
    std::optional<fs::path> repos;
    if (plan.repo && plan.trusts_repo && !plan.agent_setup.empty()) {
        repos = export_repos_setup(plan, launch, folder, workspace, scratch / "files");
    }
    Strings warnings = load_own_setup(plan, launch.context, repos);
    remove_tree(scratch);
    return warnings;
}

}  // namespace pastor
