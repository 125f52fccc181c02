#include "agents/claude/background.hpp"

#include "core/base/json.hpp"

namespace pastor::claude {

void BackgroundTasks::on_call(const Json& hook) {
    if (text_at(hook, "tool_name") == "Bash" &&
        member(member(hook, "tool_input"), "run_in_background") == true) {
        chosen_calls_.insert(text_at(hook, "tool_use_id"));
    }
}

void BackgroundTasks::on_started(const Json& event, bool asking) {
    if (chosen_calls_.erase(text_at(event, "tool_use_id")) > 0 && !asking) {
        chosen_tasks_.insert(text_at(event, "task_id"));
    }
}

void BackgroundTasks::on_changed(const Json& event) {
    running_.clear();
    for (const Json& task : member(event, "tasks")) {
        running_.push_back({text_at(task, "task_id"), text_at(task, "description")});
    }
}

BackgroundJobs BackgroundTasks::running() const {
    BackgroundJobs jobs = running_;
    for (BackgroundJob& job : jobs) {
        job.awaited = !chosen_tasks_.contains(job.id);
    }
    return jobs;
}

}  // namespace pastor::claude
