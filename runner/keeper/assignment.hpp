#pragma once

#include "runner/round/folders.hpp"

// How a keeper that waits is given a round, over the socket that it has as its stdin.
namespace pastor {

struct Assignment {
    RoundFolder folder;
    /// With its keys, which are in no file.
    Plan plan;
    /// It listens before the keeper has it, so a keeper that lives always answers.
    Fd listener;
};

/// Returns false if that keeper has gone.
bool send_assignment(int keeper, const RoundFolder& folder, const Plan& plan);

/// Waits for the next. Nothing once the other side has closed.
std::optional<Assignment> receive_assignment(int socket);

}  // namespace pastor
