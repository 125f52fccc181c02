#pragma once

#include <string>
#include <string_view>

namespace pastor {

/// For a prompt: text that an agent or a program wrote, between tags that it cannot guess, after a
/// line that says so. `what` is such as "The end of its output".
std::string quote_untrusted(std::string_view what, std::string_view text);

/// For a forge: text that reads the same, but mentions nobody, refers to no issue, links nowhere,
/// has no HTML and gives no bot a command. Zero-width spaces do that.
std::string defused(std::string_view text);

}  // namespace pastor
