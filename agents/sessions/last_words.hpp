#pragma once

#include <optional>
#include <string>
#include <string_view>

// What an agent's last message says of how its turn ended. These go by the wording, and know only
// English phrases; in any other language a question mark decides.
namespace pastor {

/// The question that it leaves for a person, from the start of that line to the message's end. A
/// closing courtesy is none, and neither is one that it quotes or answers itself.
std::optional<std::string> question_in(std::string_view message);

/// Whether it means to go on once something that it has started is over.
bool says_it_waits(std::string_view message);

}  // namespace pastor
