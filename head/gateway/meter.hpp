#pragma once

#include "core/base/lines.hpp"
#include "core/spending/reply_usage.hpp"

namespace pastor {

constexpr std::int64_t kBytesPerToken = 4;

/// Reads what a reply has used, from its bytes as they pass, in any of the three APIs. Its first
/// bytes tell an event stream from JSON, since servers and proxies get the content type wrong.
class Meter {
public:
    explicit Meter(std::size_t request_bytes);

    /// Returns whether the reply has said that it is over.
    bool feed(std::string_view bytes);
    /// No more will come. What the reply did not state is estimated at four bytes a token.
    void close();

    /// What has been used since this was last called, at the price of `model`.
    Usage take(const Prices& prices, std::string_view model);
    /// As the reply names it.
    const std::string& model() const { return model_; }

private:
    enum class Form { unknown, json, events };

    void read_line(std::string_view line);
    /// False if it is not JSON, or too much of it to hold.
    bool read_json(std::string_view text);
    void read_event(const Json& event);
    /// For text that `read_json` does not take.
    void skim(std::string_view text);

    Form form_ = Form::unknown;
    std::size_t request_bytes_;
    LineBuffer lines_;
    /// All of a JSON reply, or the lines of a stream that are not JSON by themselves.
    std::string unread_;
    std::string model_;
    ReplyUsage used_;
    Usage taken_;
    std::int64_t written_bytes_ = 0;
    bool is_over_ = false;
};

}  // namespace pastor
