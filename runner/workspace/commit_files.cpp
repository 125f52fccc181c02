#include "runner/workspace/commit_files.hpp"

namespace pastor {

Git unfiltered_git(const fs::path& own, const GitSettings& users, const StringMap& environment) {
    Git git = own_git(own, environment);
    for (const auto& name : users.subsections("filter")) {
        git = git.setting("filter." + name + ".smudge", "")
                  .setting("filter." + name + ".process", "")
                  .setting("filter." + name + ".required", "false");
    }
    return git;
}

/// As a difference from nothing, since `ls-tree` takes no wildcards.
Strings files_in_commit(const Git& git, const std::string& commit, const Strings& pathspecs) {
    const char* nothing = commit.size() == 40
                              ? "4b825dc642cb6eb9a060e54bf8d69288fbee4904"
                              : "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321";
    Strings command{"diff-tree", "-r", "-z", "--ignore-submodules=none", nothing, commit, "--"};
    command.insert(command.end(), pathspecs.begin(), pathspecs.end());
    const Strings changes = git.list(command);
    Strings entries;
    for (std::size_t at = 0; at + 1 < changes.size(); at += 2) {
        const Strings fields = split(changes[at], ' ');
        entries.push_back(fmt::format("{} {}\t{}", fields.at(1), fields.at(3), changes[at + 1]));
    }
    return entries;
}

void export_files(const Git& git, const std::string& commit, const Strings& pathspecs,
                  const fs::path& folder) {
    const Strings entries = files_in_commit(git, commit, pathspecs);
    if (entries.empty()) {
        return;
    }
    fs::create_directories(folder);
    const Git scratch = git.with("GIT_INDEX_FILE", folder / ".index").in(folder);
    scratch.reading_list(entries)({"update-index", "-z", "--index-info"});
    scratch({"checkout-index", "--force", "--all"});
}

}  // namespace pastor
