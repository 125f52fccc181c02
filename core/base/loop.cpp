#include "core/base/loop.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <asio/io_context.hpp>
#include <asio/posix/stream_descriptor.hpp>
#include <asio/post.hpp>
#include <asio/signal_set.hpp>
#include <asio/steady_timer.hpp>
#include <asio/thread_pool.hpp>

namespace pastor {

using Descriptor = asio::posix::stream_descriptor;

Loop::Loop() : context_(std::make_unique<asio::io_context>(1)) {}
Loop::~Loop() = default;
void Loop::run() { context_->run(); }
void Loop::stop() { context_->stop(); }
void Loop::post(Callback callback) { asio::post(*context_, std::move(callback)); }

struct Timer::State {
    explicit State(Loop& loop) : timer(loop.context()) {}
    asio::steady_timer timer;
    Callback callback;
    std::uint64_t generation = 0;
};

Timer::Timer(Loop& loop) : state_(std::make_shared<State>(loop)) {}
Timer::~Timer() { cancel(); }
bool Timer::pending() const { return state_->callback != nullptr; }

void Timer::set(std::chrono::steady_clock::duration delay, Callback callback) {
    state_->callback = std::move(callback);
    state_->timer.expires_after(delay);
    state_->timer.async_wait([state = state_, set_as = ++state_->generation](std::error_code) {
        if (state->generation == set_as) {
            std::exchange(state->callback, nullptr)();
        }
    });
}

void Timer::cancel() {
    ++state_->generation;
    state_->callback = nullptr;
    state_->timer.cancel();
}

struct Worker::State {
    explicit State(Loop& owner) : loop(owner) {}
    Loop& loop;
    asio::thread_pool thread{1};
};

Worker::Worker(Loop& loop) : state_(std::make_shared<State>(loop)) {}
Worker::~Worker() = default;

void Worker::post(Callback work, Callback done) {
    asio::post(state_->thread, [&loop = state_->loop, owner = std::weak_ptr(state_),
                                work = std::move(work), done = std::move(done)]() mutable {
        try {
            work();
        } catch (...) {
            done = [failure = std::current_exception()] { std::rethrow_exception(failure); };
        }
        if (done) {
            loop.post([owner, done = std::move(done)] {
                if (!owner.expired()) {
                    done();
                }
            });
        }
    });
}

struct Signals::State : std::enable_shared_from_this<State> {
    State(Loop& loop, Callback on_signal)
        : signals(loop.context()), callback(std::move(on_signal)) {}

    void wait() {
        signals.async_wait([self = shared_from_this()](std::error_code, int) {
            if (self->owned) {
                self->wait();
                self->callback();
            }
        });
    }

    asio::signal_set signals;
    Callback callback;
    bool owned = true;
};

Signals::Signals(Loop& loop, std::initializer_list<int> numbers, Callback callback)
    : state_(std::make_shared<State>(loop, std::move(callback))) {
    for (const int number : numbers) {
        state_->signals.add(number);
    }
    state_->wait();
}

Signals::~Signals() {
    state_->owned = false;
    state_->signals.cancel();
}

struct Watch::State : std::enable_shared_from_this<State> {
    State(Loop& loop, Fd fd, Callback on_ready)
        : descriptor(loop.context(), fd.release()), ready(std::move(on_ready)) {}

    void wait() {
        descriptor.async_wait(Descriptor::wait_read, [self = shared_from_this()](auto) {
            if (self->descriptor.is_open()) {
                self->ready();
            }
            if (self->descriptor.is_open()) {
                self->wait();
            }
        });
    }

    Descriptor descriptor;
    Callback ready;
};

Watch::Watch(Loop& loop, Fd fd, Callback ready)
    : state_(std::make_shared<State>(loop, std::move(fd), std::move(ready))) {
    state_->wait();
}

Watch::~Watch() {
    std::error_code ignored;
    state_->descriptor.close(ignored);
}

struct Acceptor::State : std::enable_shared_from_this<State> {
    State(Loop& loop, Fd fd, std::function<void(Fd)> on_accept)
        : listener(loop.context(), fd.release()), accepted(std::move(on_accept)), pause(loop) {
        listener.non_blocking(true);
    }

    void accept() {
        while (listener.is_open()) {
            if (Fd peer{::accept(listener.native_handle(), nullptr, nullptr)}) {
                accepted(std::move(peer));
            } else if (errno == EAGAIN) {
                return listener.async_wait(Descriptor::wait_read,
                                           [self = shared_from_this()](auto) { self->accept(); });
            } else {
                // Out of descriptors, most likely; trying again at once would only spin.
                return pause.set(std::chrono::milliseconds(100),
                                 [self = shared_from_this()] { self->accept(); });
            }
        }
    }

    Descriptor listener;
    std::function<void(Fd)> accepted;
    Timer pause;
};

Acceptor::Acceptor(Loop& loop, Fd listener, std::function<void(Fd)> accepted)
    : state_(std::make_shared<State>(loop, std::move(listener), std::move(accepted))) {
    loop.post([state = state_] { state->accept(); });
}

Acceptor::~Acceptor() {
    std::error_code ignored;
    state_->listener.close(ignored);
}

struct Stream::State : std::enable_shared_from_this<State> {
    State(Loop& loop, Fd fd, Handlers callbacks)
        : descriptor(loop.context(), fd.release()), handlers(std::move(callbacks)) {
        descriptor.non_blocking(true);
    }

    /// One read. Returns whether there may be more.
    bool read() {
        // Shared, because a thousand idle streams should not hold a thousand buffers.
        static std::array<char, 65536> buffer;
        std::error_code failure;
        const std::size_t count = descriptor.read_some(asio::buffer(buffer), failure);
        if (!failure) {
            handlers.data({buffer.data(), count});
        } else if (failure != asio::error::would_block) {
            at_end = true;
            if (handlers.ended) {
                handlers.ended();
            }
        }
        return !failure;
    }

    bool readable() const { return descriptor.is_open() && !at_end; }

    /// One read for each turn of the loop, so that a flood on one stream starves no other.
    void keep_reading() {
        const auto again = [self = shared_from_this()](auto...) { self->keep_reading(); };
        if (paused) {
            stalled = true;
        } else if (readable() && read()) {
            asio::post(descriptor.get_executor(), again);
        } else if (readable()) {
            descriptor.async_wait(Descriptor::wait_read, again);
        }
    }

    void flush() {
        std::error_code failure;
        while (written < outbox.size() && !failure) {
            written += descriptor.write_some(asio::buffer(outbox) + written, failure);
        }
        waiting = failure == asio::error::would_block;
        if (waiting) {
            return descriptor.async_wait(Descriptor::wait_write, [self = shared_from_this()](auto) {
                self->flush();
                if (self->descriptor.is_open() && !self->waiting && self->handlers.drained) {
                    self->handlers.drained();
                }
            });
        }
        std::string().swap(outbox);
        written = 0;
        if (finishing) {
            descriptor.close(failure);
        } else if (shutting) {
            ::shutdown(descriptor.native_handle(), SHUT_WR);
        }
    }

    Descriptor descriptor;
    Handlers handlers;
    std::string outbox;
    std::size_t written = 0;
    bool waiting = false;
    bool finishing = false;
    bool shutting = false;
    bool at_end = false;
    bool paused = false;
    /// Nothing will call `keep_reading` again.
    bool stalled = false;
};

Stream::Stream(Loop& loop, Fd fd, Handlers handlers)
    : state_(std::make_shared<State>(loop, std::move(fd), std::move(handlers))) {
    if (state_->handlers.data) {
        loop.post([state = state_] { state->keep_reading(); });
    }
}

Stream::~Stream() {
    std::error_code ignored;
    state_->descriptor.close(ignored);
}

void Stream::write(std::string_view bytes) {
    if (state_->written > state_->outbox.size() / 2) {
        state_->outbox.erase(0, std::exchange(state_->written, 0));
    }
    state_->outbox += bytes;
    if (!state_->waiting) {
        state_->flush();
    }
}

void Stream::hand_over(std::string bytes) {
    if (state_->outbox.empty()) {
        state_->outbox.swap(bytes);
    }
    write(bytes);
}

std::size_t Stream::unwritten() const { return state_->outbox.size() - state_->written; }

void Stream::finish() {
    state_->finishing = true;
    write({});
}

void Stream::shut() {
    state_->shutting = true;
    write({});
}

bool Stream::has_hung_up() const {
    pollfd socket{state_->descriptor.native_handle(), 0, 0};
    return ::poll(&socket, 1, 0) > 0;
}

void Stream::pause(bool paused) {
    state_->paused = paused;
    if (!paused && std::exchange(state_->stalled, false)) {
        asio::post(state_->descriptor.get_executor(), [state = state_] { state->keep_reading(); });
    }
}

void Stream::read_remainder() {
    const auto state = state_;
    // A terminal hands over at most 4 KiB a read.
    for (int reads = 0; reads < 256 && state->readable() && state->read(); ++reads) {
    }
}

}  // namespace pastor
