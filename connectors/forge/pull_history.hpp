#pragma once

#include "connectors/forge/mirror.hpp"
#include "connectors/forge/poll.hpp"

namespace pastor::connectors {

/// A `ReadHistory`, given a mirror that is up to date.
PullHistory history_of(Forge& forge, const Mirror& mirror, const Pull& pull,
                       const std::function<bool(const PullHistory&)>& wants_commits);

}  // namespace pastor::connectors
