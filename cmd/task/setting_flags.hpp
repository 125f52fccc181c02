#pragma once

#include "cmd/cli/command.hpp"
#include "core/settings/settings.hpp"

// The flags of `task run` that come from the table of settings.
namespace pastor::cli {

/// An option that is only a name, such as {"--budget", {}}, holds the place of that setting's flag.
/// The flags that have no place are put before the option named `rest_before`.
std::vector<Option> with_setting_flags(std::vector<Option> options, std::string_view rest_before);

/// Throws on a value that its flag does not take.
Layer layer_of(const Invocation& call);

/// The settings that a line of a batch may have.
Strings batch_settings();

}  // namespace pastor::cli
