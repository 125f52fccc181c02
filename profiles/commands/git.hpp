#pragma once

#include "profiles/commands/act.hpp"
#include "profiles/commands/context.hpp"

// What a git command does beyond what its words say. The first two need `context.machine`.
namespace pastor {

/// Adds the options that a push has through the repo's config, or by naming a tag.
void add_implied_options(Act& push, const CommandContext& context);

/// Whether git would guess at a mistyped subcommand and run its guess, which no guard would see.
bool would_guess_subcommand(const Act& act, const CommandContext& context);

/// Whether an amend, rebase, reset or forced branch change would drop a commit that the task did
/// not make, or that has been pushed. Without that access, whether it could.
bool drops_others_commits(const Act& act, const CommandContext& context);

}  // namespace pastor
