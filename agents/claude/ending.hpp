#pragma once

#include "core/protocol/events.hpp"

namespace pastor::claude {

/// What a `result` event says of the turn. `error` is the kind that its last message named, and
/// `reset` is when a usage limit that it has met is lifted.
event::Ended ending_of(const Json& result, const std::string& error,
                       const std::optional<Time>& reset);

}  // namespace pastor::claude
