#pragma once

#include "core/protocol/events.hpp"

namespace pastor {

/// For a turn that ended well, with these last words.
event::Ended answered_with(std::string_view text);

/// For a program that gives no result but its exit code.
event::Ended left_with(std::string_view program, int wait_status);

/// For an error that an agent relays from its model's API, and never for a model's own prose. It
/// tells a lost login, and a limit with its reset if the error names one, from other failures. A
/// spend limit and an overloaded provider count as limits.
event::Ended failed_with(std::string_view agent, std::string_view error, Time now = current_time());

/// Whether the provider is only busy. That often passes, so the agent may retry a few times.
bool is_overload(std::string_view error);
constexpr int kMostOverloads = 4;

}  // namespace pastor
