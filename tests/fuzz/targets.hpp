#pragma once

#include <map>

#include "core/base/text.hpp"

namespace pastor::fuzz {

/// One parser, with all that reads its result. Bad input may be refused, and nothing else: `run`
/// throws if the parser breaks a rule of its own.
struct Target {
    void (*run)(std::string_view input);
    /// Well-formed input to start from.
    Strings samples;
};

using Targets = std::map<std::string, Target>;

/// All of those below.
const Targets& targets();

Targets agent_targets();
Targets config_targets();
Targets forge_targets();
Targets mcp_targets();
Targets network_targets();
Targets output_targets();
Targets protocol_targets();
Targets repo_targets();
Targets rule_targets();
Targets search_targets();

}  // namespace pastor::fuzz
