#pragma once

#include "cmd/cli/command.hpp"
#include "core/api/config.hpp"

namespace pastor::cli {

/// Opens a copy of one of the head's config files in $EDITOR, or `starter` if there is none, and
/// has the head save it if it is valid. Returns whether anything was saved.
bool edit_config_file(const Invocation& call, const std::string& file,
                      std::string_view starter = "");

/// Has the head make one edit of flock.toml, and says how each machine's flocks have changed.
void edit_fleet(const Invocation& call, const api::FleetEdit& edit);

void print_fleet_edit(const Invocation& call, const api::EditedFleet& result);

}  // namespace pastor::cli
