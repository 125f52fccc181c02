#pragma once

#include "core/base/text.hpp"

namespace pastor {

/// The files of /etc that name the machine's proxy, each with its text for a sandbox whose own is
/// at `inner`. They would show its password, and lead a login shell in there astray.
StringMap files_naming_proxy(const StringMap& environment, const std::string& inner);

}  // namespace pastor
