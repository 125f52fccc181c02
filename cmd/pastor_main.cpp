#include "cmd/cli/head_choice.hpp"
#include "cmd/cli/output.hpp"
#include "cmd/commands/commands.hpp"

namespace pastor::cli {
namespace {

/// Describing every noun takes 0.1 ms, so `task` alone is described if it is `named`.
Command root_command(std::string_view named = "") {
    Command root{
        "pastor",
        "Run coding agents and commands on flocks of machines, over SSH",
        "pastor task run --wait --agent shell 'uname -a'",
        {{"--head SSH", "Use the head at user@host; or local, for the one on this computer"}}};
    if (named == "task") {
        root.subcommands.push_back(task_command());
        return root;
    }
    const auto add_group = [&](std::string_view group, std::initializer_list<Command (*)()> nouns) {
        for (const auto noun : nouns) {
            root.subcommands.emplace_back(noun()).group = group;
        }
    };
    add_group("Everyday commands",
              {task_command, inbox_command, approvals_command, status_command, ui_command});
    add_group("Setting up", {init_command, repo_command, doctor_command, config_command,
                             secret_command, setup_command, skill_command, completions_command});
    add_group("Machines", {machine_command, flock_command, pool_command});
    add_group("Jobs and connectors",
              {job_command, tick_command, connector_command, outbox_command});
    add_group("Permissions", {profile_command, policy_command, sandbox_command, trust_command});
    add_group("Watching and spending",
              {queue_command, watch_command, notify_command, events_command, audit_command,
               metrics_command, usage_command, account_command});
    add_group("The head", {serve_command, head_command, backup_command, bridge_command});
    return root;
}

}  // namespace
}  // namespace pastor::cli

int main(int argc, char** argv) {
    using namespace pastor::cli;
    pastor::Strings arguments(argv + 1, argv + argc);
    if (!arguments.empty() && arguments[0] == "help") {
        arguments.erase(arguments.begin());
        arguments.emplace_back("--help");
    }
    const std::string first = arguments.empty() ? "" : arguments[0];
    ChosenHead head;
    try {
        if (first == "__complete") {
            print_completions(root_command(), {arguments.begin() + 1, arguments.end()}, head);
        } else if (first == "__man" && arguments.size() == 2) {
            write_man_pages(root_command(), arguments[1]);
        } else {
            return run_command(root_command(first), arguments, head);
        }
        return 0;
    } catch (const std::exception& failure) {
        report_failure(failure, false);
        return 1;
    }
}
