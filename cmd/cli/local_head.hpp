#pragma once

#include "cmd/cli/endpoint.hpp"
#include "core/base/places.hpp"
#include "core/base/process.hpp"

namespace pastor::cli {

/// The head of this user's state folder.
class LocalHead : public Endpoint {
protected:
    Fd connect(IfDown if_down) override;
};

/// How to run `pastor-head` on the same folders as this process.
Spawn head_program(const Places& places, const char* role);

/// Starts a head in the background and returns once it listens. Throws what made it give up,
/// which is `head_running` if there was one already.
void start_head(const Places& places);

}  // namespace pastor::cli
