#include "head/api/call.hpp"

namespace pastor {
namespace {

/// `rehearses` changes nothing, but uses or shows the head's secrets.
enum class Effect { reads, rehearses, finishes_task, changes };

/// What a machine's agent may do through the bridge.
enum class ForAgents { no, own_tasks, yes };

struct Operation {
    std::string_view name;
    Json (*handler)(Call&);
    Effect effect;
    ForAgents for_agents = ForAgents::no;
};

Json stop_head(Call& call) {
    call.stop_head = true;
    return api::ping(call);
}

Json forget_keys(Call& call) {
    call.ledger.note_key_change();
    return {};
}

constexpr std::array kOperations = std::to_array<Operation>({
    {"ping", api::ping, Effect::reads, ForAgents::yes},
    {"status", api::status, Effect::reads},
    {"serve.stop", stop_head, Effect::changes},
    {"task.run", api::task_run, Effect::changes},
    {"task.dry_run", api::task_dry_run, Effect::reads},
    {"task.retry", api::task_retry, Effect::changes},
    {"task.send", api::task_send, Effect::changes},
    {"task.resume", api::task_resume, Effect::changes},
    {"task.answer", api::task_answer, Effect::changes},
    {"task.done", api::task_done, Effect::finishes_task, ForAgents::own_tasks},
    {"task.close", api::task_close, Effect::changes},
    {"task.close_unfinished", api::task_close_unfinished, Effect::changes},
    {"task.priority", api::task_priority, Effect::changes},
    {"task.prune", api::task_prune, Effect::changes},
    {"task.attach", api::task_attach, Effect::changes},
    {"task.shell", api::task_shell, Effect::changes},
    {"task.list", api::task_list, Effect::reads, ForAgents::yes},
    {"task.describe", api::task_describe, Effect::reads, ForAgents::own_tasks},
    {"task.read", api::task_read, Effect::reads, ForAgents::own_tasks},
    {"task.wait", api::task_wait, Effect::reads},
    {"queue", api::queue, Effect::reads},
    {"events", api::events, Effect::reads},
    {"task.diff", api::task_diff, Effect::reads},
    {"task.keep", api::task_keep, Effect::changes},
    {"task.kept", api::task_kept, Effect::changes},
    {"task.discard", api::task_discard, Effect::changes},
    {"sandbox.probe", api::sandbox_probe, Effect::changes},
    {"sandbox.findings", api::sandbox_findings, Effect::changes},
    {"approvals", api::approvals, Effect::reads},
    {"audit", api::audit_trail, Effect::reads},
    {"policy.test", api::policy_test, Effect::reads},
    {"usage", api::usage, Effect::reads},
    {"account.list", api::account_list, Effect::reads},
    {"account.release", api::account_release, Effect::changes},
    {"provider.describe", api::provider_describe, Effect::rehearses},
    {"keys.forget", forget_keys, Effect::changes},
    {"machine.list", api::machine_list, Effect::reads},
    {"machine.describe", api::machine_describe, Effect::reads},
    {"machine.cordon", api::machine_cordon, Effect::changes},
    {"pool.list", api::pool_list, Effect::reads},
    {"pool.destroy", api::pool_destroy, Effect::changes},
    {"flock.list", api::flock_list, Effect::reads},
    {"flock.describe", api::flock_describe, Effect::reads},
    {"profile.list", api::profile_list, Effect::reads},
    {"profile.describe", api::profile_describe, Effect::reads},
    {"trust.set", api::trust_set, Effect::changes},
    {"trust.list", api::trust_list, Effect::reads},
    {"task.run_each", api::task_run_each, Effect::changes},
    {"task.run_batch", api::task_run_batch, Effect::changes},
    {"task.wait_batch", api::task_wait_batch, Effect::reads},
    {"task.results", api::task_results, Effect::reads},
    {"job.list", api::job_list, Effect::reads},
    {"job.describe", api::job_describe, Effect::reads},
    {"job.run", api::job_run, Effect::changes},
    {"job.dry_run", api::job_dry_run, Effect::rehearses},
    {"job.enable", api::job_enable, Effect::changes},

    {"job.forget", api::job_forget, Effect::changes},
    {"connector.list", api::connector_list, Effect::reads},
    {"connector.describe", api::connector_describe, Effect::reads},
    {"connector.inspect", api::connector_inspect, Effect::rehearses},
    {"connector.try", api::connector_try, Effect::rehearses},
    {"outbox.list", api::outbox_list, Effect::reads},
    {"outbox.show", api::outbox_show, Effect::reads},
    {"outbox.send", api::outbox_send, Effect::changes},
    {"outbox.drop", api::outbox_drop, Effect::changes},
    {"watch", api::watch, Effect::reads},
    {"inbox", api::inbox, Effect::reads},
    {"inbox.dismiss", api::inbox_dismiss, Effect::changes},
    {"board", api::board, Effect::reads},
    {"changes", api::changes, Effect::reads},
    {"names", api::known_names, Effect::reads},
    {"metrics", api::metrics, Effect::reads},
    {"machine.await", api::machine_await, Effect::changes},
    {"doctor", api::doctor, Effect::changes},
    {"fleet.edit", api::fleet_edit, Effect::changes},
    {"config.read", api::config_read, Effect::rehearses},
    {"config.save", api::config_save, Effect::changes},
});

bool agent_may(Call& call, const Operation* operation, const std::string& machine) {
    if (operation == nullptr || operation->for_agents == ForAgents::no ||
        call.ledger.config().find_machine(machine) == nullptr) {
        return false;
    }
    if (operation->for_agents == ForAgents::yes) {
        return true;
    }
    const auto task = call.ledger.store().task(call.id());
    return task && task->machine == machine;
}

}  // namespace

Json handle(Call& call) {
    const std::string name = text_at(call.request, "op");
    const auto* found = std::find_if(kOperations.begin(), kOperations.end(),
                                     [&](const Operation& known) { return known.name == name; });
    const Operation* operation = found != kOperations.end() ? found : nullptr;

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
    if (const auto task = call.inside();
        task && operation->effect != Effect::reads &&
        (operation->effect != Effect::finishes_task || call.id() != task)) {
        throw Error("agent_refused", "inside {}, pastor can only read, and finish that task",
                    *task == 0 ? "a task" : task_name(*task));
    }
    if (!call.online && operation->effect > Effect::rehearses) {
        throw Error("daemon_not_running", "the head is not running; start it with `pastor serve`");
    }
    return operation->handler(call);
}

}  // namespace pastor
