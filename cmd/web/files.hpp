#pragma once

#include <optional>
#include <string_view>

namespace pastor::cli {

/// The text of a file of the dashboard, by a path such as "/main.js".
std::optional<std::string_view> web_file(std::string_view path);

}  // namespace pastor::cli
