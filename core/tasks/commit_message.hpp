#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace pastor {

/// Words in a commit's message that a forge or its CI would obey, such as "fixes #9" or
/// "[skip ci]". Closing `own_issue` does not count.
std::optional<std::string> command_in(std::string_view message, std::int64_t own_issue = 0);

}  // namespace pastor
