#pragma once

#include "agents/round_context.hpp"
#include "core/protocol/plan.hpp"

namespace pastor {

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
