#pragma once

#include "runner/workspace/record.hpp"

namespace pastor {

/// Gives the task its workspace: the one that an earlier round left, else a new one. `environment`
/// is the login's, with its credentials, since whatever has to be fetched is fetched here.
WorkspaceRecord check_out(const WorkspaceFolder& folder, const Plan& plan,
                          const StringMap& environment);

}  // namespace pastor
