#pragma once

#include "core/base/text.hpp"

// Operands that have several spellings.
namespace pastor {

/// One spelling for all that have the same effect in `chmod`: "777" for `0777` and `a=rwx`, and
/// "+111-0" for `+x`. Nothing if `word` is not a mode.
std::optional<std::string> usual_mode(std::string_view word);

/// "KILL" for `9`, `kill` and `SIGKILL`. Nothing if it is none of the usual signals.
std::optional<std::string> usual_signal(std::string_view word);

}  // namespace pastor
