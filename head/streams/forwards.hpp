#pragma once

#include "head/streams/streams.hpp"

namespace pastor {

/// The connections of `task forward`. Each is ordered from the task's keeper with a token, by which
/// the stream that it then opens is known.
class Forwards {
public:
    class Connection {
    public:
        enum class State { ordered, open, refused, closed };

        Connection(Loop& loop, std::string launch, Callback changed);

        State state() const { return state_; }
        /// For the task. Throws if its caller is more than a window ahead.
        void write(std::string_view bytes);
        /// The task reads the end of the stream, and can still reply.
        void shut() { stream_.value().shut(); }
        /// What the task has sent since this was last called.
        std::string take();
        /// How many bytes the task has taken since this was last called.
        std::int64_t take_credit();

    private:
        friend class Forwards;

        std::string launch_;
        Callback changed_;
        State state_ = State::ordered;
        Fd far_end_;
        std::optional<Stream> stream_;
        std::string received_;
        std::int64_t written_ = 0;
    };

    /// `changed` runs when a connection has news.
    Forwards(Loop& loop, Callback changed) : loop_(loop), changed_(std::move(changed)) {}

    /// The connection lasts for as long as anyone holds it.
    std::shared_ptr<Connection> order(Ledger& ledger, const Task& task, int port);

    StreamServer serve(const StreamRequest& request);

private:
    Loop& loop_;
    Callback changed_;
    std::map<std::string, std::weak_ptr<Connection>> ordered_;
};

}  // namespace pastor
