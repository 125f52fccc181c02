#pragma once

#include "core/base/files.hpp"
#include "core/base/text.hpp"

namespace pastor {

/// For a git that ignores GIT_CONFIG_GLOBAL: the variables that give it `file` in place of the
/// user's config. They name a home of links, made beside `file`, so that logins and keys are found.
/// PASTOR_HOME and PASTOR_XDG hold the real ones.
StringMap home_with_config(const fs::path& file, const StringMap& environment);

}  // namespace pastor
