#include "head/gateway/replies.hpp"

#include <curl/curl.h>

#include "agents/sessions/endings.hpp"
#include "core/base/json.hpp"
#include "core/base/process.hpp"
#include "head/gateway/keys.hpp"

namespace pastor {
namespace {

constexpr std::array kPassedHeaders{"content-type", "retry-after",       "request-id",
                                    "x-request-id", "x-should-retry",    "anthropic-ratelimit-",
                                    "x-ratelimit-", "x-codex-turn-state"};

std::int64_t number_in(const std::string& text) {
    return std::clamp(std::strtoll(text.c_str(), nullptr, 10), 0LL, 1LL << 40U);
}

std::optional<Seconds> reset_of(const StringMap& headers, const Json& error, Time now) {
    const std::string after = variable(headers, "retry-after");
    const std::int64_t date =
        after.find(',') != std::string::npos ? curl_getdate(after.c_str(), nullptr) : 0;
    for (const std::int64_t at : {number_in(variable(headers, "anthropic-ratelimit-unified-reset")),
                                  count_at(error, "resets_at") % (std::int64_t{1} << 40U), date}) {
        if (at > 0) {
            return seconds_between(now, Time(Seconds(at))) + Seconds(1);
        }
    }
    return after.empty() ? failed_with("", text_at(error, "message"), now).resets_in
                         : Seconds(number_in(after));
}

}  // namespace

std::string reply_head(int status, const StringMap& headers) {
    std::string head =
        fmt::format("HTTP/1.1 {} {}\r\nconnection: close\r\ntransfer-encoding: chunked\r\n", status,
                    status < 300 ? "OK" : "Refused");
    for (const auto& entry : headers) {
        if (std::any_of(kPassedHeaders.begin(), kPassedHeaders.end(),
                        [&](const char* start) { return entry.first.starts_with(start); })) {
            head += fmt::format("{}: {}\r\n", printable_line(entry.first),
                                printable_line(entry.second));
        }
    }
    return head + "\r\n";
}

std::string chunk_of(std::string_view bytes) {
    return fmt::format("{:x}\r\n{}\r\n", bytes.size(), bytes);
}

std::string whole_reply(int status, const StringMap& headers, std::string_view body) {
    return reply_head(status, headers) + (body.empty() ? "" : chunk_of(body)) + chunk_of("");
}

std::optional<event::Ended> trouble_in(const Provider& provider, int status,
                                       const StringMap& headers, const std::string& body,
                                       Time now) {
    Json error;
    try {
        error = member(parse_json(body), "error");
    } catch (const Error&) {
        // An error page says nothing that the status does not.
    }
    const std::string message = text_at(error, "message");
    const std::string said = fmt::format("provider {} answered {}{}{}", provider.name, status,
                                         message.empty() ? "" : ": ", clip(message, 300));
    // Google refuses a key with 400, and Anthropic an account that is empty or at its limit.
    if (status == 401 || (status == 400 && message.starts_with("API key "))) {
        return event::Ended{Ending::logged_out, fmt::format("{}; {}", said, key_fix(provider))};
    }
    if (status == 429 || status == 402 || is_overloaded(status) ||
        (status == 400 && message.starts_with("Your credit balance")) ||
        ((status == 400 || status == 403) &&
         failed_with("", message, now).how == Ending::limited)) {
        return event::Ended{Ending::limited, said, {}, reset_of(headers, error, now)};
    }
    return std::nullopt;
}

}  // namespace pastor
