#include "core/api/status.hpp"

#include "cmd/cli/output.hpp"
#include "cmd/cli/task_output.hpp"
#include "cmd/commands/commands.hpp"
#include "cmd/commands/fleet_output.hpp"
#include "cmd/commands/job_output.hpp"

namespace pastor::cli {
namespace {

std::string config_line(const api::ConfigReport& config) {
    if (config.in_force == api::Name(api::InForce::current)) {
        return fmt::format("ok ({})", config.folder);
    }
    return config.in_force == api::Name(api::InForce::none)
               ? "broken; no task starts until it is fixed"
               : "broken; the last good config is in force";
}

std::string head_line(const api::HeadRow& head) {
    if (!head.running) {
        return "not running; no job runs until a command starts it";
    }
    return fmt::format("running since {} (pid {}, version {})", text_of(head.started_at),
                       text_of(head.pid), head.version);
}

std::string inbox_line(const api::UnreadCounts& inbox) {
    const std::string troubled =
        fmt::format(", of which {} failed or left work undone", inbox.troubled);
    return fmt::format("{} unread{}; see `pastor inbox`", inbox.total,
                       inbox.troubled > 0 ? troubled : "");
}

std::string forwarding_line(const api::ForwardingRow& copy) {
    return fmt::format(
        "{} {}{}", copy.target,
        copy.behind == 0 ? "is up to date" : fmt::format("is {} records behind", copy.behind),
        copy.error ? ": " + *copy.error : "");
}

void show_status(const Invocation& call) {
    const auto status = call.head.call(api::StatusRead{}, IfDown::read_store);
    if (call.json()) {
        return print_json(status);
    }
    Fields fields;
    fields.add("head", head_line(status.head));
    fields.add("tasks", status.tasks.empty() ? "none live" : counts_of(status.tasks));
    if (status.inbox.total > 0) {
        fields.add("inbox", inbox_line(status.inbox));
    }
    fields.add("config", config_line(status.config));
    fields.add_if_any("outbox", counts_of(status.outbox));
    for (const api::ResourcesRow& sandbox : status.sandboxes) {
        fields.add("sandbox", fmt::format("{} on {}: {}", task_name(sandbox.task),
                                          text_of(sandbox.machine), resources_line(sandbox)));
    }
    for (const api::AccountRow& account : status.accounts) {
        if (account.until) {
            fields.add("held", fmt::format("{} until {}: {}", account.name, *account.until,
                                           text_of(account.why)));
        }
    }
    for (const api::ForwardingRow& copy : status.audit) {
        fields.add("audit", forwarding_line(copy));
    }
    fields.print();
    print_problems(status.config.problems);
    if (status.head.running) {
        print("\n");
        print_machines(status.machines, false);
    }
    if (!status.jobs.empty()) {
        print("\n");
        print_jobs(status.jobs, false);
    }
}

}  // namespace

Command status_command() {
    return {"status",
            "Show the head, its config, its tasks and its machines",
            "pastor status",
            {kJson},
            show_status};
}

}  // namespace pastor::cli
