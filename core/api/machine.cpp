#include "core/api/machine.hpp"

#include "core/api/fields.hpp"

namespace pastor::api {

PASTOR_API(MachineRow, name, host, endpoint, channel, transport, cordon, flock, flocks, live,
           max_agents, job_slots, burst, tags, profile, orphans, free, error, description)
PASTOR_API_EXTENDS(MachineDescription, MachineRow, tasks)
PASTOR_API(MachineListing, head, machines)
PASTOR_API(MachineList, flock)
PASTOR_API(MachineDescribe, name)
PASTOR_API(MachineCordon, name, cordoned, reason)

}  // namespace pastor::api
