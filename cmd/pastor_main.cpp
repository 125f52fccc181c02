#include "cmd/cli/local_head.hpp"
#include "cmd/cli/output.hpp"
#include "cmd/commands.hpp"

int main(int argc, char** argv) {
    using namespace pastor::cli;
    const pastor::Strings arguments(argv + 1, argv + argc);
    if (arguments == pastor::Strings{"--version"}) {
        print("pastor " PASTOR_VERSION "\n");
        return 0;
    }
    Command root{"pastor", "Run coding agents and commands on flocks of machines, over SSH",
                 "pastor task run --wait --agent shell 'uname -a'"};
    for (auto noun :
         {task_command,      approvals_command, queue_command,   job_command,    tick_command,
          connector_command, outbox_command,    machine_command, flock_command,  profile_command,
          policy_command,    sandbox_command,   trust_command,   usage_command,  account_command,
          secret_command,    config_command,    status_command,  events_command, audit_command,
          serve_command,     bridge_command}) {
        root.subcommands.push_back(noun());
    }
    LocalHead head;
    return run_command(root, arguments, head);
}
