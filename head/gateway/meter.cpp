#include "head/gateway/meter.hpp"

#include "core/base/json.hpp"
#include "core/base/text.hpp"

namespace pastor {
namespace {

constexpr std::size_t kMaxEventBytes = 32 << 20;
constexpr std::int64_t kBytesPerToken = 4;

/// Anthropic leaves cached tokens out of its input; the other two count them in.
Usage usage_in(const Json& holder) {
    if (const Json& gemini = member(holder, "usageMetadata"); gemini.is_object()) {
        const auto cached = count_at(gemini, "cachedContentTokenCount");
        return {0,
                count_at(gemini, "promptTokenCount") + count_at(gemini, "toolUsePromptTokenCount") -
                    cached,
                count_at(gemini, "candidatesTokenCount") + count_at(gemini, "thoughtsTokenCount"),
                cached};
    }
    const Json& used = member(holder, "usage");
    const Json& details = member(
        used, used.contains("prompt_tokens") ? "prompt_tokens_details" : "input_tokens_details");
    const auto read = count_at(details, "cached_tokens");
    const auto written = count_at(details, "cache_write_tokens");
    return {
        member(used, "cost").is_number() ? used["cost"].get<double>() : 0,  // OpenRouter's.
        std::max(count_at(used, "input_tokens"), count_at(used, "prompt_tokens")) - read - written,
        std::max(count_at(used, "output_tokens"), count_at(used, "completion_tokens")),
        read + count_at(used, "cache_read_input_tokens"),
        written + count_at(used, "cache_creation_input_tokens")};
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
    for (const auto& entry : value.items()) {
        bytes += bytes_written_in(entry.value(), contains(kWritten, entry.key()));
    }
    return bytes;
}

}  // namespace

Meter::Meter(bool is_event_stream, std::size_t request_bytes)
    : is_event_stream_(is_event_stream), request_bytes_(request_bytes), lines_(kMaxEventBytes) {
    used_.turns = 1;
}

bool Meter::feed(std::string_view bytes) {
    if (!is_event_stream_) {
        whole_ += bytes;
        return whole_.size() <= kMaxEventBytes
                   ? false
                   : throw Error("too_large", "the reply is larger than 32 MiB");
    }
    lines_.append(bytes);
    while (const auto line = lines_.next()) {
        if (line->starts_with("data:")) {
            read(trim(line->substr(5)));
        }
    }
    return is_over_;
}

void Meter::read(std::string_view text) {
    is_over_ = is_over_ || text == "[DONE]";
    try {
        const Json event = text == "[DONE]" ? Json::object() : parse_json(text);
        for (const Json& part : event.is_array() ? event : Json::array({event})) {
            read(part);
        }
    } catch (const Error&) {
        written_bytes_ += std::ssize(text);
    }
}

void Meter::read(const Json& event) {
    for (const Json* holder : {&event, &member(event, "message"), &member(event, "response")}) {
        used_ += usage_in(*holder).within_reason().beyond(used_);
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

void Meter::close() {
    if (!is_event_stream_) {
        read(std::string_view(std::exchange(whole_, {})));
    }
    if (used_.input_tokens + used_.cache_read_tokens + used_.cache_write_tokens == 0) {
        used_.input_tokens = static_cast<std::int64_t>(request_bytes_) / kBytesPerToken;
    }
    if ((is_event_stream_ && !is_over_) || used_.output_tokens == 0) {
        used_.output_tokens = std::max(used_.output_tokens, written_bytes_ / kBytesPerToken);
    }
}

Usage Meter::take() { return used_.beyond(std::exchange(taken_, used_)); }

}  // namespace pastor
