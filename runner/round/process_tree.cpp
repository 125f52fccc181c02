#include "runner/round/process_tree.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/wait.h>

#include <csignal>

#include "core/base/error.hpp"
#include "core/base/process.hpp"
#include "runner/round/linux.hpp"

namespace pastor {
namespace {

using std::chrono::milliseconds;

constexpr milliseconds kGrace{2000};
/// A process can fork between being listed and being killed, so killing is repeated.
constexpr milliseconds kKillAgain{25};
constexpr int kMostKills = 200;

Fd open_terminal() {
    Fd master(::posix_openpt(O_RDWR | O_NOCTTY));
    if (!master || ::unlockpt(master.get()) != 0) {
        throw system_failure("open a terminal");
    }
    return master;
}

}  // namespace

ProcessTree::ProcessTree(Loop& loop, const Launch& launch, bool on_terminal, Handlers handlers)
    : handlers_(std::move(handlers)),
      child_exits_(loop, {SIGCHLD}, [this] { reap(); }),
      timer_(loop) {
    adopt_orphans();
    const auto read = [&](Fd fd, const auto& handler) {
        outputs_.push_back(
            std::make_unique<Stream>(loop, std::move(fd), Stream::Handlers{handler}));
    };
    Spawn request{launch.argv, launch.context.environment, launch.context.workdir};
    request.argv.insert(request.argv.begin(), launch.wrapper.begin(), launch.wrapper.end());
    const auto add_socket = [&] {
        if (launch.socket >= 0) {
            request.descriptors.push_back(launch.socket);
        }
    };
    Fd input;
    if (on_terminal) {
        input = open_terminal();
        request.terminal = ::ptsname(input.get());
        add_socket();
        terminal_ = open_file(request.terminal, O_RDWR);
        resize({});
        program_ = spawn(request);
        read(duplicate(input.get()), handlers_.output);
    } else {
        Pipe in = make_pipe();
        Pipe out = make_pipe();
        Pipe errors = make_pipe();
        request.descriptors = {in.read.get(), out.write.get(), errors.write.get()};
        add_socket();
        program_ = spawn(request);
        input = std::move(in.write);
        read(std::move(out.read), handlers_.output);
        read(std::move(errors.read), handlers_.errors);
    }
    input_ = std::make_unique<Stream>(loop, std::move(input), Stream::Handlers{});
}

void ProcessTree::resize(ScreenSize size) {
    const winsize window{static_cast<unsigned short>(size.rows),
                         static_cast<unsigned short>(size.columns), 0, 0};
    ::ioctl(terminal_.get(), TIOCSWINSZ, &window);
}

void ProcessTree::catch_up() {
    for (const auto& output : outputs_) {
        output->read_remainder();
    }
}

void ProcessTree::catch_up_on_terminal() {
    if (terminal_) {
        outputs_.front()->read_remainder();
    }
}

void ProcessTree::end_after(milliseconds delay) {
    if (phase_ == Phase::running) {
        phase_ = Phase::given_notice;
        timer_.set(delay, [this] { terminate(); });
    }
}

void ProcessTree::terminate() {
    if (phase_ < Phase::terminated) {
        phase_ = Phase::terminated;
        signal_descendants(SIGTERM);
        timer_.set(kGrace, [this] { kill(); });
    }
}

void ProcessTree::kill() {
    if (phase_ == Phase::ended) {
        return;
    }
    phase_ = Phase::killed;
    const std::size_t alive = signal_descendants(SIGKILL);
    if (++kills_ == kMostKills) {
        return finish(alive);
    }
    timer_.set(kKillAgain, [this] { kill(); });
}

void ProcessTree::reap() {
    int status = 0;
    pid_t child = 0;
    while ((child = ::waitpid(-1, &status, WNOHANG)) > 0) {
        wait_status_ = child == program_ ? status : wait_status_;
    }
    if (child < 0) {
        finish(0);
    } else if (wait_status_) {
        terminate();
    }
}

void ProcessTree::finish(std::size_t survivors) {
    if (std::exchange(phase_, Phase::ended) == Phase::ended) {
        return;
    }
    timer_.cancel();
    catch_up();
    handlers_.ended(wait_status_.value_or(SIGKILL), survivors);
}

}  // namespace pastor
