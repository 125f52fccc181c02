#pragma once

#include "cmd/cli/command.hpp"
#include "core/api/repo.hpp"
#include "core/protocol/checks.hpp"

// What `pastor repo` and `doctor --repo` share.
namespace pastor::cli {

/// Of the machines that --machine or --flock names, or else of `flock`, or else of all. A warning
/// names each that gives no answer.
Received<api::RepoAsk::Reply> ask_machines(const Invocation& call, const RepoOrder& order,
                                           const std::optional<std::string>& flock = {});

/// By its name or its path. Throws an `Error` if there is none.
Received<api::RepoRow> find_repo(const Invocation& call, const std::string& typed);

/// What would bring in each hidden tool, and then `known`.
Strings with_toolchains_for(const std::vector<api::MachineRepos>& machines, Strings known);

/// By machine, for `doctor --repo`. It adds hidden toolchains to the table, once that is confirmed.
std::map<std::string, std::vector<Check>> check_repo(const Invocation& call,
                                                     const std::string& typed);

}  // namespace pastor::cli
