#pragma once

#include "head/config/job_catalog.hpp"

// The head's half of `pastor doctor`: what to try on a machine, and what to make of the answer.
namespace pastor {

/// Every agent, the guard and a sandbox. Those that the machine's flocks and jobs use are `needed`.
/// A flock whose tasks the config would refuse there adds to `checks`.
frame::Examine examination_of(const Board& board, const JobCatalog& catalog, const Machine& machine,
                              std::vector<Check>& checks);

/// The machine's own findings, with its link, room and clock.
std::vector<Check> findings_of(const Machine& machine, const MachineState& state);

/// What the machine said, cut to size.
std::vector<Check> checks_in(const frame::Examined& examined);

Check check_link(const MachineState& state);

/// What can be known of a pool without making a machine.
std::vector<Check> checks_of_pool(const Board& board, const Machine& pool);

}  // namespace pastor
