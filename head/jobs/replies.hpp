#pragma once

#include "head/jobs/services.hpp"

// What goes into the outbox, and when. All of it runs inside the turn that caused it.
namespace pastor {

/// A parcel for each hook that listens for this event. Returns whether there were any.
bool queue_hooks(JobServices& shop, const Json& record);

/// The comment, hand-back and finish step of a task that has just finished, and the table of a
/// fan-out whose last copy it was.
void queue_replies(JobServices& shop, const Task& task);

/// An agent's text as a Markdown block that can notify nobody, link nowhere and hold no secret.
std::string quoted_for_comment(std::string_view text, const StringMap& secrets);

}  // namespace pastor
