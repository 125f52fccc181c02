#pragma once

#include "core/base/lines.hpp"
#include "core/base/loop.hpp"
#include "core/protocol/frames.hpp"
#include "head/server/dial_queue.hpp"
#include "transport/bootstrap.hpp"
#include "transport/wire.hpp"

namespace pastor {

/// The head's end of the link to one machine. It dials, installs the runner, pings, and dials
/// again with back-off for as long as it exists.
class MachineLink {
public:
    struct Handlers {
        /// There are frames to take.
        Callback received;
        std::function<void(const std::exception& why)> down;
        /// The head's variables that a link must not inherit.
        std::function<Strings()> withheld;
        std::function<void(int percent)> installing;
    };

    MachineLink(Loop& loop, DialQueue& dials, Address address, const Runners& runners,
                Bootstrap::Target target, Seconds timeout, Handlers handlers);
    ~MachineLink();

    const Address& address() const { return address_; }

    /// Only while frames are coming in.
    std::string carrier() const;

    /// How long the machine may be silent before it counts as lost.
    void set_timeout(Seconds timeout);

    void send(const HeadFrame& frame);

    /// Those that have come over the present connection, and have not been taken.
    std::vector<MachineFrame> take_frames();
    /// The head is done with those.
    void mark_processed();

    /// Ends the connection, and makes it again.
    void drop(const std::exception& why);

    /// Cuts the back-off short, because a task is waiting.
    void hurry();

private:
    using Clock = std::chrono::steady_clock;
    struct Attempt;

    void connect();
    void on_data(std::string_view bytes);
    void expect_word();
    void follow_upload(std::size_t size, std::size_t left_before);
    void ping();

    Loop& loop_;
    Address address_;
    const Runners& runners_;
    Bootstrap::Target target_;
    Seconds timeout_;
    Handlers handlers_;
    std::unique_ptr<Attempt> attempt_;
    Clock::time_point dialled_at_;
    Clock::duration back_off_;
    Timer redial_;
    /// Until its first attempt has an outcome.
    DialQueue::Turn first_turn_;
};

}  // namespace pastor
