#pragma once

#include <string>
#include <string_view>

namespace pastor::connectors {

/// In lower-case hexadecimal.
std::string sha256_of(std::string_view bytes);

}  // namespace pastor::connectors
