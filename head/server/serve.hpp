#pragma once

#include "core/base/loop.hpp"
#include "core/base/places.hpp"

namespace pastor {

/// Is the head of this state folder until it is stopped. `ready` runs once its socket listens.
/// Throws `head_running` if there is one already.
void serve(const Places& places, const Callback& ready);

/// Answers one client, on stdin, from the database alone.
void serve_offline(const Places& places);

}  // namespace pastor
