#pragma once

#include "core/base/text.hpp"

// Limits on this process and all that it starts. Each throws an `Error` if it cannot be set.
namespace pastor {

/// Throws what `limit_writes` would on this kernel, and limits nothing.
void require_write_limits();

/// Whether Landlock can limit writes to just these paths, on this kernel and their file systems.
bool landlock_can_grant(const Strings& paths);

/// Whether this kernel's Landlock limits writes, and yet lets any file be cut short.
bool misses_truncation();

/// Nothing may be written, made or removed but at or below those of `paths` that exist.
void limit_writes(const Strings& paths);

/// No process outside may be signalled or traced.
void limit_signals(bool with_write_limits);

}  // namespace pastor
