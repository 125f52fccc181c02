#pragma once

#include "runner/workspace/source.hpp"

namespace pastor {

struct StartRequest {
    /// Where pastor's own repository is to be.
    fs::path own;
    std::optional<std::string> ref;
    /// A worktree shares the source's refs, so it is those that have to be brought up to date.
    bool is_for_worktree = false;
    /// The runner's folder for the head, whose unkept tasks `ref` may name.
    std::optional<fs::path> claims = {};
    /// The user's own commit. Nothing is fetched for it.
    std::optional<std::string> commit = {};
    /// The source's `head` is what an earlier workspace took for the default branch, so nothing is
    /// fetched at all.
    bool is_settled = false;
};

/// What a workspace begins with.
struct StartingPoint {
    /// The tip of the default branch, whose instructions for agents are followed.
    std::string trusted;
    std::string base;
    std::string default_branch;
    /// Each tag and remote-tracking branch, with its object.
    StringMap refs;
};

/// Makes `own` a bare repository that borrows the source's objects, and fetches from the source's
/// remote as the user would. Only a worktree or a partial clone has that written to the source.
StartingPoint choose_start(const SourceRepo& source, const StartRequest& request,
                           const StringMap& environment);

std::string packed_refs_text(const StringMap& refs);

}  // namespace pastor
