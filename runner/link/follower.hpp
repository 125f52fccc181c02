#pragma once

#include <deque>

#include "runner/round/journal.hpp"

namespace pastor {

/// The link's view of one claimed round: what the head has yet to receive of it, and a line to its
/// keeper.
class Follower {
public:
    /// `seq` is the last event that the head has. `changed` runs when there may be more.
    Follower(Loop& loop, const Claims& claims, std::string launch, std::int64_t seq,
             Callback changed);

    /// The next frame for the head, if there is one for now. A round that loses its keeper with no
    /// end to report is `Gone`.
    std::optional<MachineFrame> next();

    /// Whether its keeper has left, and nothing more is to pass to or from the head.
    bool is_over() const { return has_said_gone_ || (has_sent_end_ && released_ && !keeper_); }

    void tell(const Order& order);

    /// From now on the head wants nothing but `Gone`.
    void release() { released_ = true; }
    bool released() const { return released_; }

private:
    void connect();
    void on_data(std::string_view bytes);
    std::optional<frame::Tail> read_tail();

    Loop& loop_;
    const Claims& claims_;
    std::string launch_;
    RoundFolder folder_;
    Callback changed_;
    JournalReader journal_;
    std::int64_t known_;
    std::int64_t last_read_ = 0;
    std::int64_t last_output_ = 0;
    bool tail_may_differ_ = true;
    bool has_sent_end_ = false;
    bool has_said_gone_ = false;
    bool released_ = false;
    LineBuffer from_keeper_{kMaxMachineFrameBytes};
    /// Questions and readings, which are not journalled.
    std::deque<MachineFrame> passing_;
    /// Null once the keeper is gone.
    std::unique_ptr<Stream> keeper_;
};

}  // namespace pastor
