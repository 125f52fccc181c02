#pragma once

#include "cmd/cli/command.hpp"
#include "core/api/config.hpp"
#include "core/api/doctor.hpp"
#include "core/api/machine.hpp"

// What several commands show of the machines and the config.
namespace pastor::cli {

/// Connects to the machines, and tells of any installation of the runner.
void await_machines(const Invocation& call, const api::MachineAwait& chosen);
/// Then has them examined.
Received<api::DoctorReport> examine_machines(const Invocation& call, const api::Doctor& chosen);
void print_checks(const std::string& title, const std::vector<Check>& checks);

/// Such as "connected,cordoned" and "1/2+1j".
std::string channel_of(const api::MachineRow& machine);
std::string slots_of(const api::MachineRow& machine);
void print_machines(const std::vector<api::MachineRow>& machines, bool wide);

/// Each on a line of its own.
void print_problems(const Problems& problems);

}  // namespace pastor::cli
