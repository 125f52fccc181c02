#include "core/api/config.hpp"

#include "core/api/fields.hpp"

template <>
constexpr const char* pastor::kJsonKey<&pastor::api::FleetEdit::is_default> = "default";
template <>
constexpr const char* pastor::kJsonKey<&pastor::api::EditedFleet::default_flock> = "default";

namespace pastor::api {

PASTOR_API(ConfigReport, folder, ok, problems, in_force)
PASTOR_API(SavedFile, file)
PASTOR_API(MachineMove, machine, from, to)
PASTOR_API(EditedFleet, file, ssh_config, default_flock, moves)
PASTOR_API(ConfigRead, file)
PASTOR_API(ConfigSave, file, text, before)
PASTOR_API(FleetEdit, verb, machine, flock, description, ssh, local, max_agents, job_slots, burst,
           tags, machines, is_default, max, dry_run)

}  // namespace pastor::api
