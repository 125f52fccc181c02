#include "head/gateway/meter.hpp"

#include <sstream>

#include "core/base/json.hpp"
#include "core/base/text.hpp"

namespace pastor {
namespace {

constexpr std::size_t kMaxEventBytes = 32 << 20;
/// Each costs the head some hundred bytes once it is parsed.
constexpr std::size_t kMostReplyValues = 50'000;
constexpr std::size_t kMaxUsageBytes = 64 << 10;

bool has_too_many_values(std::string_view json) {
    std::size_t values = 0;
    bool in_string = false;
    for (std::size_t at = 0; json.size() > kMostReplyValues && at < json.size(); ++at) {
        const char c = json[at];
        if (c == '"') {
            in_string = !in_string;
        } else if (in_string) {
            at += c == '\\' ? 1 : 0;
        } else if ((c == ',' || c == '[' || c == '{') && ++values > kMostReplyValues) {
            return true;
        }
    }
    return false;
}

/// The value after the key that ends at `at`; null if there is none.
Json value_after(std::string_view text, std::size_t at) {
    const std::string_view rest = trim(text.substr(at, kMaxUsageBytes));
    Json value;
    try {
        if (std::istringstream stream{std::string(rest)}; stream.get() == ':') {
            stream >> value;
        }
    } catch (const Json::exception&) {
        return {};
    }
    return value;
}

std::int64_t bytes_written_in(const Json& value, bool is_written) {
    constexpr std::array kWritten{"text",      "content",   "delta",
                                  "arguments", "args",      "partial_json",
                                  "thinking",  "reasoning", "reasoning_content"};
    if (!value.is_structured()) {
        return is_written && value.is_string() ? std::ssize(value.get_ref<const std::string&>())
                                               : 0;
    }
    std::int64_t bytes = 0;
    for (auto entry = value.begin(); entry != value.end(); ++entry) {
        bytes += bytes_written_in(*entry, value.is_object() && contains(kWritten, entry.key()));
    }
    return bytes;
}

}  // namespace

Meter::Meter(std::size_t request_bytes) : request_bytes_(request_bytes), lines_(kMaxEventBytes) {}

bool Meter::feed(std::string_view bytes) {
    if (form_ == Form::unknown) {
        bytes.remove_prefix(std::min(bytes.find_first_not_of(" \t\r\n\xef\xbb\xbf"), bytes.size()));
        if (bytes.empty()) {
            return false;
        }
        form_ = bytes[0] == '{' || bytes[0] == '[' ? Form::json : Form::events;
    }
    if (form_ == Form::json) {
        unread_ += bytes;
    } else {
        // A line may also end with a lone CR.
        std::string text(bytes);
        std::replace(text.begin(), text.end(), '\r', '\n');
        lines_.append(text);
        while (const auto line = lines_.next()) {
            read_line(*line);
        }
    }
    if (unread_.size() > kMaxEventBytes) {
        throw Error("too_large", "the reply is larger than 32 MiB");
    }
    return is_over_;
}

void Meter::read_line(std::string_view line) {
    if (!line.starts_with("data:")) {
        return;
    }
    const std::string_view data = trim(line.substr(5));
    if (data == "[DONE]") {
        is_over_ = true;
    } else if (!(data.ends_with('}') || data.ends_with(']')) || !read_json(data)) {
        unread_ += data;  // It may be one line of several.
    }
}

bool Meter::read_json(std::string_view text) {
    if (has_too_many_values(text)) {
        return false;
    }
    try {
        const Json parsed = parse_json(text);
        if (!parsed.is_array()) {
            read_event(parsed);
        } else {
            for (const Json& part : parsed) {
                read_event(part);
            }
        }
        return true;
    } catch (const Error&) {
        return false;
    }
}

void Meter::read_event(const Json& event) {
    for (const Json* holder : {&event, &member(event, "message"), &member(event, "response")}) {
        used_.read(member(*holder, "usage"));
        used_.read(member(*holder, "usageMetadata"));
        for (const char* key : {"model", "modelVersion"}) {
            model_ = text_at(*holder, key).empty() ? model_ : clip(text_at(*holder, key), 200);
        }
    }
    written_bytes_ += bytes_written_in(event, false);
    const Json& candidates = member(event, "candidates");
    is_over_ =
        is_over_ ||
        contains(std::array{"message_stop", "response.completed", "response.incomplete"},
                 text_at(event, "type")) ||
        (candidates.is_array() && !candidates.empty() && candidates[0].contains("finishReason"));
}

/// A stream gives its input first and its output last. What a model wrote is inside strings, where
/// quotes are escaped, so it cannot pass for one of these keys.
void Meter::skim(std::string_view text) {
    written_bytes_ += std::ssize(text);
    for (const std::string_view key : {R"("usage")", R"("usageMetadata")"}) {
        for (const auto at : {text.find(key), text.rfind(key)}) {
            if (at != std::string_view::npos) {
                used_.read(value_after(text, at + key.size()));
            }
        }
    }
}

void Meter::close() {
    read_line(std::string(lines_.rest()));
    const std::string rest = std::exchange(unread_, {});
    const bool is_skimmed = !rest.empty() && !read_json(rest);
    if (is_skimmed) {
        skim(rest);
    }
    const Usage stated = used_.total({}, "");
    Usage estimate;
    if (stated.input_tokens + stated.cache_read_tokens + stated.cache_write_tokens == 0) {
        estimate.input_tokens = static_cast<std::int64_t>(request_bytes_) / kBytesPerToken;
    }
    // A stream that is cut off may have stated only its first token.
    if (stated.output_tokens <= (is_skimmed ? 1 : 0) ||
        (form_ == Form::events && !is_over_ && !is_skimmed)) {
        estimate.output_tokens = written_bytes_ / kBytesPerToken;
    }
    used_.assume_at_least(estimate);
}

Usage Meter::take(const Prices& prices, std::string_view model) {
    const Usage total = used_.total(prices, model);
    return total.beyond(std::exchange(taken_, total));
}

}  // namespace pastor
