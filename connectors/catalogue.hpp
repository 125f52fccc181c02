#pragma once

#include "core/config/notifier.hpp"
#include "core/jobs/connector.hpp"

namespace pastor {

/// The built-in connectors. Each of their steps is a run of `pastor-connector`, which speaks the
/// same line protocol as an external one.
Connectors built_in_connectors();

/// The variables that hold their credentials. No machine and no other connector may inherit one.
Strings built_in_secrets();

/// What sends audit records to the `[audit]` key `target`. No job can use it.
std::pair<Connector, Step> audit_step(const std::string& target);

/// What sends a notifier's messages. Its source prints the token of each button that is pressed.
Connector connector_of(const Notifier& notifier);

/// What pushes to a forge, comments there and polls it, for any task. No job can use it.
struct ForgeSteps {
    Connector connector;
    Step poll;
    Step check;
};
const ForgeSteps& forge_steps();

}  // namespace pastor
