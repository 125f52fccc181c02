#pragma once

#include "core/base/lines.hpp"
#include "core/base/loop.hpp"
#include "head/api/call.hpp"

namespace pastor {

/// One connection to the head. It takes a line of JSON for each request, one request at a time,
/// and ends each answer with a line that has "ok" or "error".
class Client {
public:
    struct Answer {
        Json result;
        Strings warnings;
        Feed feed;
        std::optional<Seconds> timeout;
        std::function<void(const Json&)> on_message;
        /// The request was not looked at, and is to be served again after this long.
        std::optional<std::chrono::milliseconds> retry_after = {};
    };
    /// May throw; the client is then told the error.
    using Serve = std::function<Answer(const Json& request, bool may_put_off)>;

    /// `left` runs when the client is of no more use, and may destroy it.
    Client(Loop& loop, Fd socket, Serve serve, Callback left);

    /// Sends what a long answer has gained, as far as the reader keeps up.
    void pump();

    /// Ends a long answer early.
    void interrupt(const std::exception& why);

private:
    void on_data(std::string_view bytes);
    void answer(std::string_view line, std::chrono::milliseconds waited = {});
    void send(Json message);
    void fail(const std::exception& why);

    Serve serve_;
    Callback left_;
    LineBuffer lines_{kMaxRequestBytes};
    Strings warnings_;
    Feed feed_;
    std::function<void(const Json&)> on_message_;
    bool expired_ = false;
    Timer timeout_;
    Timer next_pump_;
    Timer retry_;
    Stream stream_;
};

}  // namespace pastor
