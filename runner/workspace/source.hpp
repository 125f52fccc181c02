#pragma once

#include "runner/workspace/ignored_files.hpp"
#include "runner/workspace/settings.hpp"

namespace pastor {

/// The repo that a workspace is made from.
struct SourceRepo {
    fs::path git_dir;
    /// Its top folder; empty for a bare one.
    fs::path root;
    std::string prefix;
    std::string name;
    /// Its own objects, and those that it borrows.
    Strings objects;
    /// The remote that stands for its origin, and that one's address. Empty if it has none.
    std::string remote;
    std::string origin;
    std::string default_branch;
    /// Empty if it has no commit yet.
    std::string head;
    /// True for the machine's cache of an address, which has just been brought up to date.
    bool is_cache = false;
    GitSettings settings;
    /// For a repo that the head has sent: the commit that the head chose to start from.
    std::string chosen_base;
    /// Likewise, the ignored files that came with it.
    std::optional<IgnoredFiles> sent_files = {};

    /// Git as the user runs it there.
    Git git(const StringMap& environment) const {
        return Git::as_user({}, environment).in(root.empty() ? git_dir : root);
    }
};

/// `repo` is a folder, or an address that is cached under `work`. Throws an `Error` with the code
/// `lacking` if it is no git repository.
SourceRepo find_source(const std::string& repo, const fs::path& work, const StringMap& environment);

/// Whether a repo with these settings fetches objects only when it needs them.
bool is_partial_clone(const GitSettings& settings);

}  // namespace pastor
