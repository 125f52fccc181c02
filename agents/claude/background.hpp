#pragma once

#include "agents/sessions/background.hpp"
#include "core/base/json_fwd.hpp"

namespace pastor::claude {

/// What Claude runs in the background, by its hooks and events.
class BackgroundTasks {
public:
    /// For each PreToolUse hook.
    void on_call(const Json& hook);
    /// `asking` is whether some command waits for a person.
    void on_started(const Json& event, bool asking);
    void on_changed(const Json& event);

    BackgroundJobs running() const;

private:
    BackgroundJobs running_;
    /// Commands that it chose to start in the background, by call and then by task. Any other got
    /// there by running too long, or is a monitor or a subagent.
    std::set<std::string> chosen_calls_;
    std::set<std::string> chosen_tasks_;
};

}  // namespace pastor::claude
