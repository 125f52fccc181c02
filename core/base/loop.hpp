#pragma once

#include <chrono>
#include <functional>
#include <initializer_list>
#include <memory>
#include <string_view>

#include "core/base/files.hpp"

namespace asio {
class io_context;
}

// Asio's event loop behind owners that keep its headers out of ours. Each holds one promise that
// Asio does not make: once its owner is destroyed, a callback never runs. Destroying the owner
// from inside the callback is fine.
namespace pastor {

using Callback = std::function<void()>;

class Loop {
public:
    Loop();
    ~Loop();

    void run();
    void stop();

    /// Runs `callback` on the loop soon. Any thread may call this.
    void post(Callback callback);

    asio::io_context& context() { return *context_; }

private:
    std::unique_ptr<asio::io_context> context_;
};

class Timer {
public:
    explicit Timer(Loop& loop);
    ~Timer();

    /// Replaces whatever was set before.
    void set(std::chrono::steady_clock::duration delay, Callback callback);
    void cancel();
    bool pending() const;

private:
    struct State;
    std::shared_ptr<State> state_;
};

/// A thread for work that waits on the disk. What has not begun when it goes is dropped.
class Worker {
public:
    explicit Worker(Loop& loop);
    ~Worker();

    /// Runs `work` on that thread, in order, and then `done` on the loop. What `work` throws is
    /// thrown on the loop.
    void post(Callback work, Callback done = {});

private:
    struct State;
    std::shared_ptr<State> state_;
};

class Signals {
public:
    Signals(Loop& loop, std::initializer_list<int> numbers, Callback callback);
    ~Signals();

private:
    struct State;
    std::shared_ptr<State> state_;
};

/// Calls back for as long as a descriptor that someone else reads is readable, or has hung up.
class Watch {
public:
    Watch(Loop& loop, Fd fd, Callback ready);
    ~Watch();

private:
    struct State;
    std::shared_ptr<State> state_;
};

/// Hands over each connection to a listening socket.
class Acceptor {
public:
    Acceptor(Loop& loop, Fd listener, std::function<void(Fd)> accepted);
    ~Acceptor();

private:
    struct State;
    std::shared_ptr<State> state_;
};

/// A descriptor that is read as bytes arrive and written without blocking.
class Stream {
public:
    struct Handlers {
        /// Leave empty for a descriptor that is only written.
        std::function<void(std::string_view)> data = {};
        /// The other side has nothing more to say.
        Callback ended = {};
        /// Bytes that had to wait have all been written.
        Callback drained = {};
    };

    Stream(Loop& loop, Fd fd, Handlers handlers);
    ~Stream();

    /// Bytes for a reader that has gone are dropped.
    void write(std::string_view bytes);
    /// The same, with no copy if nothing else waits.
    void hand_over(std::string bytes);
    std::size_t unwritten() const;

    /// Closes the descriptor once everything is written.
    void finish();
    /// For a socket: ends only the writing, once everything is written.
    void shut();
    /// Whether the other side neither sends nor reads. TCP shows that only after a write.
    bool has_hung_up() const;

    /// Delivers at once whatever can be read without waiting, within reason.
    void read_remainder();
    /// Nothing is read while it is paused, so the other side has to wait.
    void pause(bool paused);

private:
    struct State;
    std::shared_ptr<State> state_;
};

}  // namespace pastor
