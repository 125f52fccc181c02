#pragma once

#include "core/api/config.hpp"
#include "core/config/config.hpp"

namespace pastor {

/// flock.toml after one edit.
/// `config` is what `text` says. Throws an `Error` for an edit that makes no sense there.
std::string edited_fleet(std::string_view text, const Config& config, const api::FleetEdit& edit);

}  // namespace pastor
