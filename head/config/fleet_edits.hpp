#pragma once

#include "core/config/config.hpp"

namespace pastor {

/// flock.toml after one edit, such as `{"verb": "flock.join", "flock": "a", "machine": "b"}`.
/// `config` is what `text` says. Throws an `Error` for an edit that makes no sense there.
std::string edited_fleet(std::string_view text, const Config& config, const Json& edit);

}  // namespace pastor
