#pragma once

#include "cmd/cli/endpoint.hpp"
#include "cmd/cli/local_repo.hpp"
#include "core/api/workspace.hpp"

// Keeping a change in a repo on this computer, from the bundle that the head has answered with.
namespace pastor::cli {

/// Makes the branch, and tells the head.
Received<api::KeptWorkspace> keep_in(const LocalRepo& repo, Endpoint& head,
                                     const api::TaskKeep& request,
                                     const api::KeptWorkspace& change);

/// Does that if the head has left it to the caller. Otherwise `change` is kept already.
Received<api::KeptWorkspace> finish_keeping(Endpoint& head, const api::TaskKeep& request,
                                            Received<api::KeptWorkspace> change);

}  // namespace pastor::cli
