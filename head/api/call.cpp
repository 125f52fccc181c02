#include "head/api/call.hpp"

#include "core/api/envelope.hpp"
#include "head/api/operation.hpp"

namespace pastor {
namespace {

bool agent_may(const Call& call, const api::Operation* operation, const std::string& machine) {
    if (operation == nullptr || operation->for_agents == api::ForAgents::no ||
        call.ledger.config().find_machine(machine) == nullptr) {
        return false;
    }
    if (operation->for_agents == api::ForAgents::yes) {
        return true;
    }
    const auto task = call.ledger.store().task(call.request.get<api::Subject>().id);
    return task && task->machine == machine;
}

}  // namespace

std::optional<std::string> Call::agent_of() const { return request.get<api::Caller>().as_machine; }

std::optional<TaskId> Call::inside() const {
    return client.task ? client.task : request.get<api::Caller>().as_task;
}

const api::Operations& api::all_operations() {
    static const Operations all = [] {
        Operations joined;
        for (const auto table :
             {attention_operations,   dashboard_operations,   workspace_operations,
              config_edit_operations, connector_operations,   doctor_operations,
              fleet_operations,       job_operations,         metrics_operations,
              outbox_operations,      oversight_operations,   permission_operations,
              pool_operations,        prune_operations,       sandbox_check_operations,
              spending_operations,    task_change_operations, task_query_operations,
              terminal_operations,    waiting_operations,     repo_operations,
              task_file_operations,   following_operations,   task_review_operations,
              task_search_operations, task_run_operations}) {
            const Operations some = table();
            joined.insert(joined.end(), some.begin(), some.end());
        }
        return joined;
    }();
    return all;
}

const api::Operation& api::authorize(const Call& call) {
    const std::string name = text_at(call.request, "op");
    const api::Operations& all = api::all_operations();
    const auto found =
        std::find_if(all.begin(), all.end(), [&](const auto& known) { return known.name == name; });
    const api::Operation* operation = found != all.end() ? &*found : nullptr;

    if (const auto machine = call.agent_of(); machine && !agent_may(call, operation, *machine)) {
        throw Error(
            "not_allowed_for_agent",
            "{0} may only ping, list its flocks' tasks, and describe, read or finish tasks on {0}",
            *machine);
    }
    if (operation == nullptr) {
        throw Error("usage_error",
                    "the head knows no request \"{}\"; if it is older than this command, run "
                    "`pastor serve stop`, which leaves tasks running",
                    clip(name, 80));
    }
    if (const auto task = call.inside(); task && operation->effect != api::Effect::reads &&
                                         (operation->effect != api::Effect::finishes_task ||
                                          call.request.get<api::Subject>().id != task)) {
        throw Error("agent_refused", "inside {}, pastor can only read, and finish that task",
                    *task == 0 ? "a task" : task_name(*task));
    }
    if (!call.online && operation->effect > api::Effect::rehearses) {
        throw Error("daemon_not_running", "the head is not running; start it with `pastor serve`");
    }
    return *operation;
}

Json handle(Call& call) { return api::authorize(call).run(call); }

}  // namespace pastor
