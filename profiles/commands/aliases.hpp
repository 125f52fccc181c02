#pragma once

#include "core/base/text.hpp"

// The other names under which the usual tools do the same thing.
namespace pastor {

/// The usual name of `command`'s subcommand `word`; empty for a word that adds nothing. `command`
/// is a program, or a program and a subcommand such as "gh pr".
std::string usual_subcommand(std::string_view command, const std::string& word);

/// The one word that two amount to, as `rmi` for `docker image rm`.
std::optional<std::string> shortcut_for(std::string_view command, std::string_view word);

/// "pip3" for "pip3.11". Other names stay as they are.
std::string_view without_minor_version(std::string_view program);

/// A rule's command as it is written, and under the other names that its program has.
Strings spellings_of_rule(std::string_view detail);

}  // namespace pastor
