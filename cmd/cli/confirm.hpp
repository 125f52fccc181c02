#pragma once

#include "cmd/cli/command.hpp"

namespace pastor::cli {

/// Asks on the terminal, and takes only yes for an answer.
bool confirm(std::string_view question);

/// True with --yes, and false if there is no terminal to ask on.
bool is_confirmed(const Invocation& call, std::string_view question);

}  // namespace pastor::cli
