#pragma once

#include "runner/workspace/git.hpp"

namespace pastor {

/// The repo that a workspace is made from. Nothing here writes to a user's own.
struct SourceRepo {
    fs::path git_dir;
    /// Its top folder; empty for a bare one.
    fs::path root;
    std::string prefix;
    std::string name;
    /// Its own objects, and those that it borrows.
    Strings objects;
    /// Empty if it has none.
    std::string origin;
    std::string default_branch;
    /// Empty if it has no commit yet.
    std::string head;
    /// True for the machine's cache of an address, which has just been brought up to date.
    bool is_cache = false;
    StringMap identity;
    /// For a repo that the head has sent: the commit that the head chose to start from.
    std::string chosen_base;
};

/// `repo` is a folder, or an address that is cached under `work`. Throws an `Error` with the code
/// `lacking` if it is no git repository.
SourceRepo find_source(const std::string& repo, const fs::path& work, const StringMap& environment);

/// The user's name and address, as settings of git.
StringMap identity_in(const Git& git);

}  // namespace pastor
