#include "runner/prepare/agent_files.hpp"

#include "agents/adapter.hpp"
#include "agents/sessions/home.hpp"
#include "agents/setup/own_setup.hpp"
#include "runner/workspace/commit_files.hpp"
#include "runner/workspace/file_tree.hpp"
#include "runner/workspace/starting_point.hpp"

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

Strings vet_instructions(const Plan& plan, const WorkspaceFolder& folder,
                         const WorkspaceRecord& workspace) {
    const Traits& traits = adapter_for(plan.kind).traits;
    if (!traits.obeys_checkout || !plan.has_untrusted_files() || plan.continues) {
        return {};
    }
    Strings differing;
    for (const fs::path holder : folders_with(workspace.checkout, traits.instructions)) {
        const fs::path file = holder / traits.instructions;
        const fs::path name = file.lexically_relative(workspace.checkout);
        const fs::path trusted = folder.instructions() / name;
        const auto content_of = [](const fs::path& path) {
            return fs::is_symlink(path)        ? fs::read_symlink(path).native()
                   : fs::is_regular_file(path) ? read_file(path, 64 << 20).value()
                                               : "";
        };
        if (plan.is_scratch) {
            remove_tree(file);
        } else if (content_of(file) != content_of(trusted)) {
            differing.push_back(name);
        }
    }
    if (differing.empty()) {
        return {};
    }
    if (plan.ref.value_or("HEAD") != "HEAD") {
        refuse_repo_file(plan, differing[0], "is not the default branch's");
    }
    return {fmt::format("{} obeys {}, which is not the default branch's", plan.kind,
                        some_of(differing))};
}

}  // namespace pastor
