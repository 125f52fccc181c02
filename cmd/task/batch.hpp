#pragma once

#include "cmd/cli/command.hpp"

namespace pastor::cli {

/// `task run --batch`. `request` has what the flags say, for every task of the file.
void run_batch(const Invocation& call, Json request);

}  // namespace pastor::cli
