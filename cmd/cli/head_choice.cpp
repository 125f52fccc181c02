#include "cmd/cli/head_choice.hpp"

#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cmd/cli/local_head.hpp"
#include "core/base/json.hpp"
#include "core/base/lines.hpp"
#include "core/base/sockets.hpp"
#include "core/config/values.hpp"

namespace pastor::cli {
namespace {

constexpr int kSshFailed = 255;

Strings ssh_command(const RemoteHead& head, Strings options, const Strings& arguments) {
    // The remote shell is to expand a `~/`.
    const std::string program = head.pastor.starts_with("~/")
                                    ? "~/" + shell_quote(head.pastor.substr(2))
                                    : shell_quote(head.pastor);
    options.insert(options.begin(), {"ssh", "-o", "LogLevel=ERROR", "-o", "ServerAliveInterval=15",
                                     "-o", "ClearAllForwardings=yes", "-o", "RemoteCommand=none"});
    options.insert(options.end(), {"--", head.ssh, program + " " + shell_line(arguments)});
    return options;
}

Fd dial_bridge(const RemoteHead& head, IfDown if_down) {
    while (::waitpid(-1, nullptr, WNOHANG) > 0) {
    }
    auto [near, far] = make_socket_pair();
    Pipe errors = make_pipe();
    Spawn ssh{ssh_command(head, {"-T", "-o", "BatchMode=yes", "-o", "ConnectTimeout=15"},
                          {"bridge", "--stream", name_of(if_down)})};
    ssh.descriptors = {far.get(), far.get(), errors.write.get()};
    spawn(ssh);
    far = Fd();
    errors.write = Fd();
    // The bridge says no more until it is asked, so nothing is read past this line.
    LineBuffer lines(1 << 20);
    while (const auto line = read_line(near.get(), lines)) {
        if (line->starts_with(kBridgeMark)) {
            throw_if_error(parse_json(line->substr(kBridgeMark.size())));
            return std::move(near);
        }
    }
    const std::string said(trim(last_lines(trim(read_some(errors.read.get())), 1)));
    throw Error("no_remote_head",
                "cannot reach the head on {0}: {1}; make `ssh {0} {2} --version` work with no "
                "prompt, or give the "
                "program's path with `pastor head set {0} --pastor PATH`",
                head.ssh, clip(said, 300), head.pastor);
}

bool has_ended(const Fd& connection) {
    pollfd watched{connection.get(), POLLIN, 0};
    return ::poll(&watched, 1, 0) != 0;
}

}  // namespace

fs::path client_file() { return Places::from_environment().config / "client.toml"; }

std::optional<RemoteHead> ChosenHead::remote() const {
    return chosen_ ? *chosen_ : chosen_.emplace(choose());
}

std::optional<RemoteHead> ChosenHead::choose() const {
    const std::string named = flag_.value_or(variable("PASTOR_HEAD"));
    if (named == kLocalHead) {
        return std::nullopt;
    }
    if (current_task()) {
        return flag_ ? throw Error("agent_refused", "inside a task, --head is refused")
                     : std::nullopt;
    }
    Problems problems;
    const auto text = read_file(client_file(), 1 << 20);
    auto saved = text ? read_client(client_file(), *text, problems) : std::nullopt;
    throw_first_error(problems);
    if (named.empty() || (saved && saved->ssh == named)) {
        return saved;
    }
    return is_ssh_target(named) ? RemoteHead{named}
                                : throw Error("usage_error", "\"{}\" names no head; {}, or local",
                                              clip(named, 80), kSshTargetHelp);
}

Fd ChosenHead::connect(IfDown if_down) {
    const auto head = remote();
    if (!head) {
        return connect_locally(if_down);
    }
    std::erase_if(idle_, [&](const Fd& one) { return idle_for_ != if_down || has_ended(one); });
    if (idle_.empty()) {
        return dial_bridge(*head, if_down);
    }
    Fd connection = std::move(idle_.back());
    idle_.pop_back();
    return connection;
}

void ChosenHead::give_back(Fd connection, IfDown if_down) {
    if (std::exchange(idle_for_, if_down) != if_down) {
        idle_.clear();
    }
    if (remote()) {
        idle_.push_back(std::move(connection));
    }
}

int run_remotely(const RemoteHead& head, const Strings& arguments, int output) {
    const bool on_terminal = ::isatty(STDIN_FILENO) != 0 && ::isatty(output) != 0;
    const Strings argv = ssh_command(head, {on_terminal ? "-t" : "-T"}, arguments);
    // Not by `spawn`: ssh is to keep this terminal.
    posix_spawn_file_actions_t actions;
    ::posix_spawn_file_actions_init(&actions);
    ::posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    pid_t child = 0;
    errno = ::posix_spawnp(&child, "ssh", &actions, nullptr, c_strings(argv).data(), environ);
    ::posix_spawn_file_actions_destroy(&actions);
    const int status = errno == 0 ? wait_for(child) : throw system_failure("run ssh");
    if (!WIFEXITED(status) || WEXITSTATUS(status) == kSshFailed) {
        throw Error("no_remote_head", "cannot reach the head on {}", head.ssh);
    }
    return WEXITSTATUS(status);
}

}  // namespace pastor::cli
