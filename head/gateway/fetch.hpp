#pragma once

#include <functional>
#include <memory>

#include "core/base/text.hpp"

namespace pastor {

/// One HTTP request to a provider, whose reply is given as it comes. Destroying this, even from a
/// handler, cancels it.
class Fetch {
public:
    struct Request {
        std::string url;
        Strings headers;
        /// Empty for a GET.
        std::string body;
    };
    struct Handlers {
        /// The headers are by their lower-case names.
        std::function<void(int status, const StringMap& headers)> head;
        std::function<void(std::string_view)> body;
        std::function<void(const std::optional<std::string>& failure)> ended;
    };

    virtual ~Fetch() = default;
    virtual void pause(bool paused) = 0;
};

/// Sends a request. No handler is called before this has returned.
using HttpClient = std::function<std::unique_ptr<Fetch>(Fetch::Request, Fetch::Handlers)>;

}  // namespace pastor
