#pragma once

#include <string>
#include <string_view>

namespace pastor {

/// For a prompt: text that an agent or a program wrote, between tags that it cannot guess, after a
/// line that says so. `what` is such as "The end of its output".
std::string quote_untrusted(std::string_view what, std::string_view text);

}  // namespace pastor
