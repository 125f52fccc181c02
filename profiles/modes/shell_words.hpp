#pragma once

#include "core/base/text.hpp"

namespace pastor {

/// The words of each command in a line such as `git log -3 | head && ls 2>&1`.
///
/// This reads only the part of the shell's language in which the words that run are the words
/// that are written. It throws an `Error` at anything else: a variable, a substitution, a glob,
/// a redirection to a file, a subshell, a background job. `also_plain` are characters to take as
/// they stand all the same.
std::vector<Strings> plain_commands(std::string_view line, std::string_view also_plain = {});

/// The words of a rule's one command, in which `*` and `~` stand as they are. Throws likewise.
Strings pattern_words(std::string_view pattern);

}  // namespace pastor
