#include "profiles/sessions/endings.hpp"

#include <ctime>

#include "core/base/error.hpp"
#include "core/base/process.hpp"
#include "core/base/text.hpp"
#include "profiles/adapter.hpp"

namespace pastor {
namespace {

constexpr std::array kOfLimits{
    "429",   "usage limit",        "rate limit",     "rate limited",  "too many requests",
    "quota", "resource exhausted", "hit your limit", "credit balance"};
constexpr std::array kOfLogins{"401",          "unauthorized",   "not logged in",
                               "api key",      "authentication", "sign in again",
                               "log in again", "auth method",    "invalid grant"};

/// Small letters and digits, with a space for everything else and at both ends.
std::string words_of(std::string_view text) {
    std::string words = " " + lower(text) + " ";
    std::replace_if(
        words.begin(), words.end(), [](unsigned char c) { return std::isalnum(c) == 0; }, ' ');
    return words;
}

template <typename Phrases>
bool mentions(const std::string& words, const Phrases& phrases) {
    return std::any_of(phrases.begin(), phrases.end(), [&](const char* phrase) {
        return words.find(fmt::format(" {} ", phrase)) != std::string::npos;
    });
}

std::string text_after(const std::string& text, std::string_view lead) {
    const auto at = text.find(lead);
    return at == std::string::npos ? "" : text.substr(at + lead.size());
}

/// Codex names a time on the machine's clock: "3:46 PM", or "Dec 26th, 2026 3:46 PM".
std::optional<Seconds> time_until(std::string named, Time now) {
    for (const char* ordinal : {"st,", "nd,", "rd,", "th,"}) {
        named = replace_all(named, ordinal, "");
    }
    const std::time_t seconds = std::chrono::system_clock::to_time_t(now);
    for (const char* format : {"%b %d %Y %I:%M %p", "%I:%M %p"}) {
        std::tm reset{};
        ::localtime_r(&seconds, &reset);
        if (::strptime(named.c_str(), format, &reset) != nullptr) {
            reset.tm_sec = 59;
            reset.tm_isdst = -1;
            return Seconds(std::mktime(&reset) - seconds);
        }
    }
    return std::nullopt;
}

std::optional<Seconds> reset_in(const std::string& error, Time now) {
    for (const char* lead : {"reset after ", "retry in "}) {  // Gemini's "2h3m4s" and "34.5s".
        const std::string rest = text_after(error, lead);
        const std::string wait = rest.substr(0, rest.find_first_not_of("0123456789hms"));
        if (const auto parsed =
                parse_duration(wait.ends_with('s') || wait.ends_with('m') ? wait : wait + "s")) {
            return *parsed + Seconds(1);
        }
    }
    return time_until(text_after(error, "try again at "), now);
}

}  // namespace

event::Ended answered_with(std::string_view text) {
    text = trim(text);
    return {text.ends_with('?') ? Ending::question : Ending::finished,
            clip(last_lines(text, 1), 1000)};
}

event::Ended failed_with(std::string_view agent, std::string_view error, Time now) {
    const std::string words = words_of(error);
    event::Ended ended{Ending::failed, fmt::format("{} failed: {}", agent, clip(trim(error), 600))};
    if (mentions(words, kOfLimits)) {
        ended.how = Ending::limited;
        ended.resets_in = reset_in(lower(error), now);
    } else if (mentions(words, kOfLogins)) {
        ended.how = Ending::logged_out;
    }
    return ended;
}

event::Ended left_with(std::string_view agent, int wait_status) {
    if (wait_status == 0) {
        return {Ending::finished, "", 0};
    }
    return {Ending::failed, fmt::format("{} ended with {}", agent, describe_exit(wait_status)),
            exit_code_of(wait_status)};
}

}  // namespace pastor
