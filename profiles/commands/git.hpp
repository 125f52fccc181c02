#pragma once

#include "profiles/commands/act.hpp"
#include "profiles/commands/context.hpp"

// What a git command does beyond what its words say. The first two need `scene.senses`.
namespace pastor {

/// Adds the options that a push has through the repo's config, or by naming a tag.
void add_implied_options(Act& push, const CommandContext& scene);

/// Whether git would guess at a mistyped subcommand and run its guess, which no guard would see.
bool would_guess_subcommand(const Act& act, const CommandContext& scene);

/// Whether an amend, rebase, reset or forced branch change would drop a commit that the task did
/// not make, or that has been pushed. Without senses, whether it could.
bool drops_others_commits(const Act& act, const CommandContext& scene);

}  // namespace pastor
