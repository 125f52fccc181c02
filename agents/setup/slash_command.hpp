#pragma once

#include <string>
#include <string_view>

namespace pastor {

/// The prompt that a command's text makes of its arguments. Nothing in it is run or read: where the
/// text asks for a command's output, the model is told to run that, under the task's rules.
/// `first_number` is that of the first argument, as in `$1`.
std::string expand_slash_command(std::string_view text, std::string_view arguments,
                                 int first_number);

}  // namespace pastor
