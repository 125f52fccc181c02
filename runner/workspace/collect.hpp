#pragma once

#include "core/base/redact.hpp"
#include "core/protocol/events.hpp"
#include "runner/workspace/record.hpp"

namespace pastor {

struct Collected {
    event::Changed changed;
    /// Redacted.
    std::string diff;
};

/// Gathers all that differs from the base, committed or not, into pastor's own repository, and
/// removes the workspace if nothing does. Every process of the task must be gone.
///
/// The checkout's config, hooks and objects are the task's. So git reads them only where it can
/// start no program, and the diff is made from objects that have passed its checks.
Collected collect(const WorkspaceFolder& folder, const StringMap& environment,
                  const Redactor& redactor, TaskId task);

/// False if someone has edited or committed in the workspace since `collect`.
bool is_as_collected(const WorkspaceFolder& folder, const StringMap& environment, TaskId task);

}  // namespace pastor
