#pragma once

#include "core/tasks/setup.hpp"

// What the gateway reads in the body of a request.
namespace pastor {

/// A request with its long strings left empty. They are nearly all of it, and no rule is about
/// them.
Json outline_of(std::string_view body);

/// Why a request may not go: it would have the provider reach the web or run code where the task's
/// rules do not, or spend unseen.
std::optional<std::string> objection_to(const Json& request, const Setup& setup);

/// Makes a streamed chat completion end with its usage.
void ask_for_usage(std::string& body, const Json& outline, std::string_view url);

}  // namespace pastor
