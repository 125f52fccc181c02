#pragma once

#include <string>
#include <string_view>

// The database keeps a copy of the last good config. The values in it that may be keys are left
// out, each for a mark by which it can be found again in the user's file.
namespace pastor {

/// Begins each mark.
constexpr std::string_view kLeftOutMark = "pastor-left-out-";

/// `toml` must be valid.
std::string with_keys_left_out(const std::string& toml);

/// Puts back each value that `file` still has, however broken the rest of it is.
std::string with_keys_from(std::string copy, std::string_view file);

}  // namespace pastor
