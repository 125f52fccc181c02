#include "cmd/cli/output.hpp"
#include "cmd/cli/task_output.hpp"
#include "cmd/commands/commands.hpp"
#include "cmd/commands/job_output.hpp"
#include "core/base/json.hpp"

namespace pastor::cli {
namespace {

std::string config_line(const Json& config) {
    const std::string in_force = text_of(config, "in_force");
    if (in_force == "current") {
        return fmt::format("ok ({})", text_of(config, "folder"));
    }
    return in_force == "none" ? "broken; no task starts until it is mended"
                              : "broken; the last good config is in force";
}

void show(const Invocation& call) {
    const Json status = call.head.call({{"op", "status"}}, IfDown::read_store);
    if (call.json()) {
        return print_json(status);
    }
    const Json& head = status["head"];
    const bool running = head["running"] == true;

    Fields fields;
    fields.add("head", running ? fmt::format("running since {} (pid {}, version {})",
                                             text_of(head, "started_at"), text_of(head, "pid"),
                                             text_of(head, "version"))
                               : "not running; no job runs until a command starts it");
    fields.add("tasks", status["tasks"].empty() ? "none live" : counts_of(status["tasks"]));
    if (const Json& inbox = member(status, "inbox"); count_at(inbox, "total") > 0) {
        const auto troubled = count_at(inbox, "troubled");
        fields.add(
            "inbox",
            fmt::format("{} unread{}; see `pastor inbox`", text_of(inbox, "total"),
                        troubled > 0
                            ? fmt::format(", of which {} failed or left work undone", troubled)
                            : ""));
    }
    fields.add("config", config_line(status["config"]));
    fields.add_if_any("outbox", counts_of(status["outbox"]));
    for (const Json& sandbox : member(status, "sandboxes")) {
        fields.add("sandbox", fmt::format("t-{} on {}: {}", text_of(sandbox, "task"),
                                          text_of(sandbox, "machine"),
                                          resources_line(sandbox.get<api::ResourcesRow>())));
    }
    for (const Json& account : member(status, "accounts")) {
        if (!account["until"].is_null()) {
            fields.add("held", fmt::format("{} until {}: {}", text_of(account, "name"),
                                           text_of(account, "until"), text_of(account, "why")));
        }
    }
    for (const Json& copy : member(status, "audit")) {
        const std::string error = text_of(copy, "error");
        fields.add("audit", fmt::format("{} {}{}{}", text_of(copy, "target"),
                                        copy["behind"] == 0 ? "is up to date"
                                                            : fmt::format("is {} records behind",
                                                                          text_of(copy, "behind")),
                                        error.empty() ? "" : ": ", error));
    }
    fields.print();
    print_problems(status["config"]);
    if (running) {
        print("\n");
        print_machines(status["machines"], false);
    }
    if (!status["jobs"].empty()) {
        print("\n");
        print_jobs(status["jobs"].get<std::vector<api::JobRow>>(), false);
    }
}

}  // namespace

Command status_command() {
    return {"status",
            "Show the head, its config, its tasks and its machines",
            "pastor status",
            {kJson},
            show};
}

}  // namespace pastor::cli
