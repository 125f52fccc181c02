#pragma once

#include <memory>

#include "core/base/text.hpp"

namespace pastor {

/// Anthropic's own limit on a request, and above the other providers'.
constexpr std::size_t kMaxHttpBodyBytes = 32 << 20;
constexpr std::size_t kMaxHttpHeadBytes = 80 << 10;

/// Reads one HTTP/1 request from an untrusted stream. It is the only parser of requests in pastor:
/// the gateway, the sandbox's proxy and the dashboard all use it.
class RequestReader {
public:
    RequestReader();
    ~RequestReader();

    /// Throws an `Error` if the request is malformed, too large, or unclear about where its body
    /// ends. Bytes after its end are ignored.
    void feed(std::string_view bytes);

    bool has_head = false;
    bool is_whole = false;
    std::string method;
    std::string target;
    /// "HTTP/1.0" or "HTTP/1.1".
    std::string version;
    /// By lower-case name, with the values of a repeated header joined by commas.
    StringMap headers;
    /// The same headers in the order and spelling in which they came.
    std::vector<std::pair<std::string, std::string>> fields;
    std::string body;

private:
    class Parser;
    std::unique_ptr<Parser> parser_;
};

}  // namespace pastor
