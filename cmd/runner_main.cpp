#include <unistd.h>

#include <csignal>

#include "agents/sessions/mcp.hpp"
#include "cmd/cli/output.hpp"
#include "cmd/commands/commands.hpp"
#include "core/base/process.hpp"
#include "core/base/sockets.hpp"
#include "runner/keeper/hook.hpp"
#include "runner/keeper/keeper_process.hpp"
#include "runner/link/checkup.hpp"
#include "runner/link/link.hpp"
#include "runner/round/launch.hpp"
#include "runner/round/login_shell.hpp"
#include "runner/sandbox/probe.hpp"
#include "runner/sandbox/tunnel.hpp"
#include "runner/services/mcp_relay.hpp"
#include "runner/services/supervisor.hpp"
#include "runner/walls/mounts.hpp"
#include "runner/walls/stage.hpp"
#include "runner/workspace/requests.hpp"
#include "runner/workspace/seed.hpp"

namespace pastor {
namespace {

class OwnKeeper : public cli::Endpoint {
protected:
    Fd connect(cli::IfDown /*if_down*/) override {
        Fd socket = connect_to(RoundFolder{variable(kRoundVariable)}.socket());
        return socket
                   ? std::move(socket)
                   : throw Error("task_not_live", "this pastor works only inside a running task");
    }
};

/// Under the name `pastor`, which is what a task finds on its PATH.
int run_inside_task(const Strings& arguments) {
    if (!arguments.empty() && arguments[0] != "task" && !arguments[0].starts_with('-')) {
        cli::report_failure(Error("agent_refused",
                                  "inside a task, pastor has only `task describe`, "
                                  "`task read` and `task done`"),
                            false);
        return 1;
    }
    OwnKeeper keeper;
    return cli::run_command({"pastor",
                             "Describe, read or finish the task that this runs inside",
                             "pastor task done --current --summary 'done: …'",
                             {},
                             {},
                             {cli::task_command()}},
                            arguments, keeper);
}

HeadFrame read_order() {
    return decode_head_frame(read_all(STDIN_FILENO, kMaxHeadFrameBytes, "the order"));
}

int run_role(const Strings& arguments, std::span<char*> argv) {
    (void)std::signal(SIGPIPE, SIG_IGN);
    if (arguments.size() == 3 && arguments[0] == "link") {
        serve_link(arguments[1], arguments[2] == "local");
    } else if (arguments.size() == 3 && arguments[0] == kSpareRole) {
        serve_as_keeper(Title(argv), arguments[1] == "local");
    } else if (arguments.size() > 2 && arguments[0] == "enclose") {
        raise_walls({arguments[1]}, {arguments.begin() + 2, arguments.end()});
    } else if (arguments.size() > 2 && arguments[0] == "sealed") {
        run_sealed(arguments[1], {arguments.begin() + 2, arguments.end()});
    } else if (arguments.size() > 2 && arguments[0] == "beside") {
        join_mounts(mounts_of(std::stoi(arguments[1])));
        run_sealed("/dev/null", {arguments.begin() + 2, arguments.end()});
    } else if (arguments.size() == 3 && arguments[0] == "remount") {
        join_mounts(Fd(STDIN_FILENO));
        put_in_place(arguments[1], arguments[2]);
    } else if (arguments.size() == 2 && arguments[0] == "tend") {
        serve_workspace_request(arguments[1], std::get<frame::WorkspaceRequest>(read_order()),
                                Fd(STDOUT_FILENO));
    } else if (arguments.size() == 3 && arguments[0] == "examine") {
        const HeadFrame order = read_order();
        write_all(STDOUT_FILENO,
                  encode(MachineFrame(examine(arguments[1], std::get<frame::Examine>(order),
                                              arguments[2] == "local"))));
    } else if (arguments.size() == 3 && arguments[0] == "seed") {
        send_seed(arguments[1], parse_json(arguments[2]).get<SeedOrder>());
    } else if (arguments.size() > 2 && arguments[0] == kServicesRole) {
        start_services({arguments[1]}, {arguments.begin() + 2, arguments.end()});
    } else if (arguments.size() == 3 && arguments[0] == kMcpRole) {
        serve_mcp({arguments[1]}, arguments[2]);
    } else if (arguments.size() > 1 && arguments[0] == "reach") {
        reach_for_vm(arguments[1], {arguments.begin() + 2, arguments.end()});
    } else if (arguments.size() > 1 && arguments[0] == "probe") {
        return run_probe({arguments.begin() + 1, arguments.end()});
    } else if (arguments == Strings{"try-mounts"}) {
        require_mount_namespace();
    } else if (arguments == Strings{"hook"}) {
        run_hook();
    } else if (arguments.size() == 3 && arguments[0] == "login") {
        run_login_shell(arguments[1], arguments[2] == "interactive");
    } else if (arguments == Strings{"environment"}) {
        print_environment();
    } else {
        cli::notify("pastor-runner is run by a head, which installs it on each machine");
        return 2;
    }
    return 0;
}

}  // namespace
}  // namespace pastor

int main(int argc, char** argv) {
    using namespace pastor;
    try {
        const Strings arguments(argv + 1, argv + argc);
        const fs::path called = argv[0];
        if (called.filename() == kConfineProgram && arguments.size() == 1) {
            confine_command({called.parent_path()}, arguments[0]);
        }
        return called.filename() == "pastor" ? run_inside_task(arguments)
                                             : run_role(arguments, {argv, argv + argc});
    } catch (const std::exception& failure) {
        cli::notify(failure.what());
        return 1;
    }
}
