#pragma once

#include "agents/adapter.hpp"

namespace pastor {

/// All that a round may write under its mode, apart from its agent's own files.
Strings writable_paths(const Plan& plan, const RoundContext& context);

struct Repo {
    fs::path root;
    /// A worktree's own git folder, and the one that it shares. For any other repo, both are
    /// `.git`.
    fs::path own;
    fs::path common;
};

/// The one that the round works in.
std::optional<Repo> repo_of(const Plan& plan, const RoundContext& context);

/// The folder that holds the `.git` of the repo that `folder` is in.
std::optional<fs::path> repo_root_of(fs::path folder);

}  // namespace pastor
