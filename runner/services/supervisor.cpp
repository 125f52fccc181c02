#include "runner/services/supervisor.hpp"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <list>

#include "agents/round_context.hpp"
#include "core/base/json.hpp"
#include "core/base/lines.hpp"
#include "core/base/loop.hpp"
#include "core/base/process.hpp"
#include "core/base/sockets.hpp"
#include "runner/walls/stage.hpp"

namespace pastor {
namespace {

constexpr std::chrono::milliseconds kFirstReadyCheck{20};
constexpr std::chrono::milliseconds kSlowestReadyCheck{1000};

class Supervisor {
public:
    /// It writes a byte to `all_ready` when they are.
    Supervisor(Loop& loop, const RoundFolder& folder, const ServiceOrder& order, Fd all_ready)
        : keeper_(connect_to(folder.socket())),
          all_ready_(std::move(all_ready)),
          exits_(loop, {SIGCHLD}, [this] { reap(); }) {
        RoundContext context{folder.path, fs::current_path(), current_environment()};
        context.restored_for_commands = order.restored;
        shell_ = {{"/bin/sh", "-c"}, context.command_environment(), context.workdir};
        for (const auto& [name, service] : order.services) {
            start(loop, running_.emplace_back(loop, name, service));
        }
        say_if_all_ready();
    }

private:
    struct Running {
        Running(Loop& loop, std::string own_name, Service own)
            : name(std::move(own_name)),
              service(std::move(own)),
              next_check(loop),
              deadline(loop) {}

        std::string name;
        Service service;
        pid_t process = 0;
        pid_t check = 0;
        std::chrono::milliseconds gap = kFirstReadyCheck;
        Timer next_check;
        /// Pending until it is ready.
        Timer deadline;
        std::optional<Stream> output;
    };

    pid_t run(const std::string& command, int output) const {
        Spawn request = shell_;
        request.argv.push_back(command);
        request.descriptors = {-1, output, output};
        return spawn(request);
    }

    void start(Loop& loop, Running& one) {
        Pipe pipe = make_pipe();
        one.process = run(one.service.command, pipe.write.get());
        one.output.emplace(loop, std::move(pipe.read),
                           Stream::Handlers{[this, &one](std::string_view bytes) {
                               tell(one, "bytes", to_hex(bytes));
                           }});
        if (one.service.ready) {
            check_soon(one);
            one.deadline.set(one.service.ready_timeout, [this, &one] {
                fail(one, fmt::format("was not ready within {}, by `{}`; see its ready_timeout",
                                      format_duration(one.service.ready_timeout),
                                      clip(one.service.ready.value(), 200)));
            });
        }
    }

    void check_soon(Running& one) {
        one.next_check.set(one.gap,
                           [this, &one] { one.check = run(one.service.ready.value(), -1); });
        one.gap = std::min(one.gap * 3 / 2, kSlowestReadyCheck);
    }

    void reap() {
        int status = 0;
        for (pid_t child = 0; (child = ::waitpid(-1, &status, WNOHANG)) > 0;) {
            for (Running& one : running_) {
                const bool is_ready = !one.deadline.pending();
                // One that exits well may only have put itself in the background.
                const bool has_left =
                    child == one.process && status == 0 && is_ready && one.service.ready;
                const bool check_failed = child == one.check && status != 0;
                if (child == one.process && status != 0) {
                    fail(one, "ended with " + describe_exit(status));
                } else if (has_left || (check_failed && !is_ready)) {
                    check_soon(one);
                } else if (check_failed) {
                    fail(one, "ended");
                } else if (child == one.check) {
                    one.deadline.cancel();
                }
            }
        }
        say_if_all_ready();
    }

    void fail(Running& one, const std::string& why) {
        one.output->read_remainder();
        has_failed_ = true;
        tell(one, all_ready_ ? "failure" : "end", why);
    }

    void say_if_all_ready() {
        if (all_ready_ && !has_failed_ &&
            std::none_of(running_.begin(), running_.end(),
                         [](const Running& one) { return one.deadline.pending(); })) {
            write_all(all_ready_.get(), "!");
            all_ready_ = Fd();
        }
    }

    /// Waits for the answer, so that a flood holds up its service and not the keeper.
    void tell(const Running& one, const char* key, const std::string& value) {
        write_all(keeper_.get(), json_line({{"op", "service"}, {"name", one.name}, {key, value}}));
        read_line(keeper_.get(), answers_);
    }

    Fd keeper_;
    LineBuffer answers_{4096};
    Fd all_ready_;
    bool has_failed_ = false;
    Signals exits_;
    Spawn shell_;
    std::list<Running> running_;
};

[[noreturn]] void supervise(const RoundFolder& folder, Fd all_ready) {
    const auto order =
        parse_json(read_file(folder.services(), kMaxRequestBytes).value()).get<ServiceOrder>();
    limit_writes_as_command(folder, "");
    ::setsid();
    const Fd nothing = open_file("/dev/null", O_RDWR);
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
        ::dup2(nothing.get(), stream);
    }
    Loop loop;
    const Supervisor supervisor(loop, folder, order, std::move(all_ready));
    loop.run();
    ::_exit(0);
}

}  // namespace

PASTOR_JSON_FIELDS(ServiceOrder, services, restored)

void start_services(const RoundFolder& folder, const Strings& argv) {
    Pipe ready = make_pipe();
    // By way of an orphan, since the guard takes what the agent's own children start for the
    // agent's.
    const pid_t child = ::fork();
    if (child == 0 && ::fork() == 0) {
        supervise(folder, std::move(ready.write));
    }
    if (child == 0) {
        ::_exit(0);
    }
    ready.write = Fd();
    if (child < 0 || wait_for(child) != 0 || read_some(ready.read.get(), 1).empty()) {
        throw Error("runtime_error", "its services could not be started");
    }
    become(argv);
}

}  // namespace pastor
