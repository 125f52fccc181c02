#pragma once

#include "core/base/text.hpp"

namespace pastor {

/// `inherited` with what the user's login shell adds to it. A command run by sshd gets no login
/// environment, and agents are usually installed where only that one's PATH looks. With
/// `keep_inherited`, the login shell only fills gaps.
StringMap login_environment(const StringMap& inherited, bool keep_inherited);

/// What the login shell runs for that: prints this process's environment after a marker.
void print_environment();

}  // namespace pastor
