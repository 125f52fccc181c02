#pragma once

#include "cmd/cli/endpoint.hpp"
#include "core/base/places.hpp"
#include "core/base/process.hpp"

namespace pastor::cli {

/// To the head of this user's state folder.
Fd connect_locally(IfDown if_down);

/// What `pastor-head` prints in a role that needs no running head.
Json ask_head_program(const char* role, const StringMap& variables = {});

/// Starts a head in the background and returns once it listens. Throws what made it give up,
/// which is `head_running` if there was one already.
void start_head(const Places& places);

}  // namespace pastor::cli
