#pragma once

#include "core/api/task_changes.hpp"
#include "head/api/call.hpp"

namespace pastor::api {

/// Where `keep --pr` pushes. The head's token goes there, so a machine's word on its origin counts
/// only for a server that the token is for anyway.
Destination destination_for(const Call& call, const Task& task,
                            const std::optional<std::string>& named);

/// Where a new task is to push that adopts a pull request. No machine has a say in that.
Destination destination_for(const Call& call, const Request& request, const Adoption& adoption);

/// A push that a person asked for and that has not worked, as after a mistyped address. Keeping the
/// change anew takes its place.
std::optional<OutboxEntry> replaceable_push(const Call& call, TaskId id);

}  // namespace pastor::api
