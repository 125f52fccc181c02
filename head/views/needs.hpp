#pragma once

#include "core/api/attention.hpp"
#include "core/api/events.hpp"

// A line for each kind of thing that waits for a person.
namespace pastor {

/// Adds what tells its task from others.
api::NeedRow about(api::NeedRow need, const std::string& title,
                   const std::optional<std::string>& repo);

api::NeedRow need_of_task(const api::TaskRow& task);
api::NeedRow need_of_machine(const std::string& name, const std::string& error);
api::NeedRow need_of_pool(const std::string& name, const std::string& error);
api::NeedRow need_of_change(TaskId id, const std::string& error);
api::NeedRow need_of_account(const std::string& name, const std::string& why);
api::NeedRow need_of_job(const std::string& name, const std::string& error);
api::NeedRow need_of_thread(std::optional<TaskId> task, const std::string& url,
                            const std::string& why);

/// Nothing for an event that asks nothing of anyone. With `all`, a task that ends well does.
std::optional<api::NeedRow> need_in(const api::EventRow& event, bool all);

}  // namespace pastor
