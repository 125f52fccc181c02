#pragma once

#include <functional>

#include "core/base/json_fwd.hpp"

namespace pastor::connectors {

/// For a step that has looked for `marker` on the server and not found it. A server that gave an
/// earlier attempt no clear answer may still be storing that one, so for a while this throws,
/// unless a person has `forced` the step.
void require_no_unanswered_write(const std::string& marker, bool forced);

/// Calls `post` if that allows it.
void post_once(const std::string& marker, bool forced, const std::function<void()>& post);

}  // namespace pastor::connectors
