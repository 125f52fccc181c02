#pragma once

#include <memory>

#include "core/base/text.hpp"

namespace pastor {

/// Anthropic's own limit on a request, and above the other providers'.
constexpr std::size_t kMaxHttpBodyBytes = 32 << 20;

/// Reads one HTTP request from a stream that nobody vouches for.
class RequestReader {
public:
    RequestReader();
    ~RequestReader();

    /// Throws an `Error` if it is malformed or too large.
    void feed(std::string_view bytes);

    bool has_head = false;
    bool is_whole = false;
    std::string method;
    std::string target;
    /// By their names in small letters.
    StringMap headers;
    std::string body;

private:
    struct Parser;
    std::unique_ptr<Parser> parser_;
};

}  // namespace pastor
