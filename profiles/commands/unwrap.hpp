#pragma once

#include "core/base/text.hpp"

// Reading a command before it runs. This sees through the usual wrappers and no further: it is for
// explaining, and for machines with no guard.
namespace pastor {

/// The commands of a line, then those that `env`, `xargs`, `sh -c` and the like would start for
/// them, each led by its program's bare name. Nothing for a line that is more than plain words
/// and the characters of `also_plain`.
std::optional<std::vector<Strings>> commands_within(std::string_view line,
                                                    std::string_view also_plain = {});

}  // namespace pastor
