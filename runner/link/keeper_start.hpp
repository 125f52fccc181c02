#pragma once

#include "core/base/loop.hpp"
#include "runner/round/folders.hpp"

namespace pastor {

/// Has `syncer` make the claim on a round durable, and returns a pipe on which it then says so.
Fd sync_claim(const RoundFolder& folder, Worker& syncer);

/// Starts the keeper of a round that has just been claimed. It loads while the claim is synced, and
/// syncs it itself if `synced` closes with no word.
pid_t start_keeper(const RoundFolder& folder, const Plan& plan, const StringMap& environment,
                   bool on_head_machine, const Fd& synced = {});

/// In the keeper, once: the plan that it was started with. Its keys are in no file.
Plan take_plan();

}  // namespace pastor
