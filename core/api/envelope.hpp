#pragma once

#include "core/api/wire.hpp"
#include "core/protocol/plan.hpp"

// What the head reads of any request, to decide whether its caller may make it.
namespace pastor::api {

/// Who a request says that it comes from. Either field can only take rights away.
struct Caller {
    /// The machine for which `pastor bridge --agent` speaks.
    std::optional<std::string> as_machine = {};
    std::optional<TaskId> as_task = {};
};
PASTOR_JSON(Caller);

/// The task that a request is about.
struct Subject {
    static constexpr std::array kRequired{"id"};
    TaskId id = 0;
};
PASTOR_JSON(Subject);

}  // namespace pastor::api
