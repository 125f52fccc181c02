#pragma once

#include "core/base/loop.hpp"
#include "core/base/text.hpp"

namespace pastor {

/// libcurl on the head's loop. Its connections are kept and shared among requests.
class HttpClient {
public:
    explicit HttpClient(Loop& loop);
    ~HttpClient();

private:
    friend class Fetch;
    struct State;
    std::unique_ptr<State> state_;
};

/// One request, whose reply is given as it comes. It follows no redirect. Destroying this, even
/// from a handler, cancels it.
class Fetch {
public:
    struct Request {
        std::string url;
        Strings headers;
        /// Empty for a GET.
        std::string body;
    };
    struct Handlers {
        /// The headers are by their names in small letters.
        std::function<void(int status, const StringMap& headers)> head;
        std::function<void(std::string_view)> body;
        std::function<void(const std::optional<std::string>& failure)> ended;
    };

    Fetch(HttpClient& client, Request request, Handlers handlers);
    ~Fetch();

    void pause(bool paused);

    struct State;

private:
    std::shared_ptr<State> state_;
};

}  // namespace pastor
