#pragma once

#include <functional>
#include <memory>

#include "core/base/json.hpp"
#include "core/base/text.hpp"
#include "core/base/time.hpp"

namespace pastor::connectors {

/// The code of an `Error` after which the server may or may not have done what was asked.
constexpr const char* kUnclearAnswer = "unclear_answer";

/// A server has asked for a pause.
class RateLimited : public Error {
public:
    RateLimited(const std::string& message, Seconds wait)
        : Error("rate_limited", "{}", message), pause(wait) {}
    Seconds pause;
};

struct Response {
    std::string url;
    long status = 0;
    /// By lower-case name.
    StringMap headers;
    std::string body;
    /// If this is set, it gets the body as it comes.
    std::function<void(std::string_view)> on_data = {};

    std::string header(const std::string& name) const;
    bool ok() const { return status >= 200 && status < 300; }
    /// For an `Error` about a reply that is not `ok`.
    const char* error_code() const {
        return status >= 500 || status == 408 ? kUnclearAnswer : "runtime_error";
    }
    /// Throws if the body is not whole JSON.
    Json json() const;
    /// The address of the next page, if there is one.
    std::optional<std::string> next_page() const;
    /// "URL answered 500: …", with what the server said.
    std::string complaint() const;
};

/// A JSON API, one request at a time on one connection. The token goes to `base`'s origin and
/// nowhere else, wherever a redirect or a next page leads.
class Api {
public:
    /// `basic` gives the token as a password, as git does.
    enum class Login { bearer, basic };

    Api(std::string base, std::string token, Strings headers, Login login = Login::bearer);

    const std::string& base() const { return base_; }

    /// For a server that may be silent for longer than usual before it answers.
    void wait_up_to(Seconds silence) { silence_ = silence; }

    /// `target` is a path below the base, or a whole address. Throws if no whole reply comes.
    Response send(const char* method, const std::string& target, const Json& body = {},
                  const Strings& headers = {});
    /// The same with any bytes. An `Authorization` among `headers` takes the token's place.
    Response send_bytes(const char* method, const std::string& target,
                        std::optional<std::string_view> body, const Strings& headers);

    /// A GET whose body goes to `on_data`, for as long as the server sends.
    Response stream(const std::string& target,
                    const std::function<void(std::string_view)>& on_data);

private:
    Response send_once(const char* method, const std::string& url,
                       std::optional<std::string_view> body, Strings headers);

    std::string base_;
    std::string token_;
    Strings headers_;
    Login login_;
    std::optional<Seconds> silence_;
    std::function<void(std::string_view)> on_data_;
    std::shared_ptr<void> curl_;
};

/// For one segment of a path, or one value of a query.
std::string url_escape(const std::string& text);

std::string host_of(const std::string& url);

/// The reply's Date header.
std::optional<Time> date_of(const Response& response);

}  // namespace pastor::connectors
