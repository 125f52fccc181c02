// The part of {fmt} that is not in its headers by default, compiled once. Debian has no static
// archive of it, and the CLI and the runner are linked statically.
#define FMT_HEADER_ONLY
#include <fmt/format.h>

namespace pastor {

// Taking the address makes the compiler write the function out.
[[gnu::used]] std::string (*const kFormat)(fmt::string_view, fmt::format_args) = fmt::vformat;

}  // namespace pastor
