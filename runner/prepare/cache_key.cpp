#include "runner/prepare/cache_key.hpp"

#include "core/base/json.hpp"
#include "runner/sandbox/toolchains.hpp"
#include "runner/workspace/commit_files.hpp"

namespace pastor {
namespace {

Strings key_files(NewWorkspace& workspace, const Recipe& recipe, const std::string& commit) {
    if (!recipe.cache_key) {
        return {workspace.objects()({"rev-parse", commit + "^{tree}"})};
    }
    Strings pathspecs;
    for (const auto& pattern : *recipe.cache_key) {
        pathspecs.push_back(":(glob)" + workspace.record().prefix + pattern);
    }
    if (pathspecs.empty()) {
        return {};
    }
    Strings files = files_in_commit(workspace.objects(), commit, pathspecs);
    // With a slip in a name, the set-up would never run again.
    if (files.empty() && commit == workspace.record().trusted) {
        workspace.warnings().emplace_back(
            "cache_key names no file of the default branch, so every commit is set up anew");
    }
    return files.empty() ? key_files(workspace, {}, commit) : files;
}

Strings submodules_in(const Git& git, const std::string& commit) {
    Strings entries = git.list({"ls-tree", "-r", "-d", "-z", commit});
    std::erase_if(entries, [](const std::string& entry) { return !entry.starts_with("160000"); });
    entries.push_back(git.ask({"rev-parse", commit + ":.gitmodules"}).value_or(""));
    return entries;
}

}  // namespace

std::string cache_key_of(NewWorkspace& workspace, const Plan& task, const Plan* setup,
                         const std::string& commit, const StringMap& login) {
    const WorkspaceRecord& record = workspace.record();
    const Git git = workspace.objects();
    const GitSettings content = workspace.source().settings.only(
        [](const std::string& key) { return is_about_content(key) || key.starts_with("filter."); });
    Json facts{record.source, record.prefix, record.checkout.size(),
               std::max(task.containment.level, Isolation::clone), content.text()};
    if (task.preparation.repo.submodules) {
        facts.push_back(submodules_in(git, commit));
    }
    if (setup != nullptr) {
        const RepoConfig& repo = setup->preparation.repo;
        const Sandbox& sandbox = setup->containment.sandbox;
        facts.push_back({repo.recipe.setup, key_files(workspace, repo.recipe, commit), setup->env,
                         setup->pass_env, repo.toolchains, sandbox.network, sandbox.read_only,
                         sandbox.image, toolchain_versions(login, !task.containment.enclosed())});
        // They decide which of its files pastor has to keep out of a diff.
        facts.push_back(files_in_commit(git, commit, {":(glob)**/.gitignore"}));
    }
    // With git's hash, since outside code must not be able to match another key.
    const std::string text = json_line(facts);
    return git.reading(std::string_view(text))({"hash-object", "--stdin"}).substr(0, 32);
}

}  // namespace pastor
