#pragma once

#include "core/base/text.hpp"

namespace pastor {

/// Blocks; empty if the name does not resolve. An answer is kept for half a minute, since a package
/// manager connects once for each package, and name servers drop such a flood of questions.
Strings resolve_host(const std::string& host);

}  // namespace pastor
