#pragma once

#include "core/protocol/checks.hpp"

namespace pastor {

/// Installs the tested version of an agent from npm, under the user's home. The version that was in
/// use stays, since a running task may have it open.
Check install_agent(const std::string& kind, const StringMap& environment);

}  // namespace pastor
