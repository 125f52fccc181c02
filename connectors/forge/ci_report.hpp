#pragma once

#include "connectors/forge/forge.hpp"
#include "core/forge/poll.hpp"

namespace pastor::connectors {

/// Sets `ci`, and with `reads_logs` also `failures`. Returns why some of its CI cannot be read.
std::optional<std::string> report_ci(Forge& forge, const Pull& pull, bool reads_logs,
                                     PullReport& report);

}  // namespace pastor::connectors
