#pragma once

#include "core/base/lines.hpp"
#include "core/spending/usage.hpp"

namespace pastor {

/// Reads what a reply has used, from its bytes as they pass, in any of the three APIs.
class Meter {
public:
    Meter(bool is_event_stream, std::size_t request_bytes);

    /// Returns whether the reply has said that it is over.
    bool feed(std::string_view bytes);
    /// No more will come. What the reply did not state is estimated at four bytes a token.
    void close();

    /// What has been used since this was last called.
    Usage take();
    /// As the reply names it.
    const std::string& model() const { return model_; }

private:
    void read(std::string_view text);
    void read(const Json& event);

    bool is_event_stream_;
    std::size_t request_bytes_;
    LineBuffer lines_;
    std::string whole_;
    std::string model_;
    Usage used_;
    Usage taken_;
    std::int64_t written_bytes_ = 0;
    bool is_over_ = false;
};

}  // namespace pastor
