#pragma once

#include <sys/types.h>

#include "core/base/loop.hpp"
#include "runner/round/launch.hpp"

namespace pastor {

/// A task's program and everything that it starts, however far that detaches itself.
class ProcessTree {
public:
    struct Handlers {
        std::function<void(std::string_view)> output;
        /// Only for a program on pipes; on a terminal both streams are `output`.
        std::function<void(std::string_view)> errors;
        /// All of the tree is gone, and its output delivered. `survivors` could not be killed.
        std::function<void(int wait_status, std::size_t survivors)> ended;
    };

    /// Starts the program. When it exits, whatever it left running is ended too.
    ProcessTree(Loop& loop, const Launch& launch, bool on_terminal, Handlers handlers);

    pid_t program() const { return program_; }

    void write(std::string_view bytes) { input_->write(bytes); }
    void close_input() { input_->finish(); }
    /// How much of its input waits for it to read.
    std::size_t unread() const { return input_->unwritten(); }
    void resize(ScreenSize size);

    /// Delivers what has been printed so far. Never call it from one of the handlers.
    void catch_up();
    /// The same, but only for a terminal.
    void catch_up_on_terminal();

    /// Terminates every process after `delay`, and kills those that linger. The first call counts.
    void end_after(std::chrono::milliseconds delay);

    void kill();

private:
    void reap();
    void terminate();
    void finish(std::size_t survivors);

    enum class Phase { running, given_notice, terminated, killed, ended };

    Handlers handlers_;
    Signals child_exits_;
    Timer timer_;
    Phase phase_ = Phase::running;
    int kills_ = 0;
    pid_t program_ = 0;
    std::optional<int> wait_status_;
    /// Held open, or the terminal would hang up whenever the task happened to close it.
    Fd terminal_;
    std::unique_ptr<Stream> input_;
    std::vector<std::unique_ptr<Stream>> outputs_;
};

}  // namespace pastor
