#include "core/api/doctor.hpp"

#include "core/api/fields.hpp"

namespace pastor::api {

PASTOR_API(MachineChecks, name, checks)
PASTOR_API(DoctorReport, head, machines, playbook)
PASTOR_API(Installations, installing)
PASTOR_API(ProbeRow, machine, isolation, probe, result, promised, detail, task)
PASTOR_API(MachineAwait, machine, flock)

PASTOR_API(Doctor, machine, flock)
PASTOR_API(MachineInstall, agent, machine)
PASTOR_API(SandboxProbe, request)
PASTOR_API(SandboxFindings, ids)

}  // namespace pastor::api
