#include "agents/sessions/endings.hpp"

#include <ctime>

#include "agents/session.hpp"
#include "agents/sessions/last_words.hpp"
#include "agents/sessions/phrases.hpp"
#include "core/base/error.hpp"
#include "core/base/process.hpp"
#include "core/base/text.hpp"

namespace pastor {
namespace {

constexpr std::array kOfLimits{"429",
                               "usage limit",
                               "usage limits",
                               "rate limit",
                               "rate limited",
                               "too many requests",
                               "quota",
                               "resource exhausted",
                               "hit your limit",
                               "credit balance",
                               "out of credits",
                               "credit limit",
                               "insufficient credits",
                               "insufficient balance",
                               "spend cap",
                               "spend limit",
                               "spending cap",
                               "spending limit",
                               "billing hard limit",
                               "payment required",
                               "status 402",
                               "error 402"};
constexpr std::array kOfOverload{"status 529", "error 529",   "status 503", "error 503",
                                 "overloaded", "at capacity", "high demand"};
constexpr std::array kOfLogins{
    "401",           "unauthorized", "not logged in", "api key",     "authentication",
    "sign in again", "log in again", "run login",     "auth method", "invalid grant"};
/// The machine's own troubles, which no hold on an account would cure.
constexpr std::array kOfTheMachine{"disk quota", "edquot", "os error 122", "no space left",
                                   "enospc"};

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

/// Anthropic names the end of a spend limit: "2027-01-01 at 00:00 UTC".
std::optional<Seconds> time_until_utc(const std::string& named, Time now) {
    std::tm reset{};
    if (::strptime(named.c_str(), "%Y-%m-%d at %H:%M", &reset) == nullptr) {
        return std::nullopt;
    }
    return Seconds(::timegm(&reset) - std::chrono::system_clock::to_time_t(now) + 1);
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
    if (const auto wait = time_until_utc(text_after(error, "regain access on "), now)) {
        return wait;
    }
    return time_until(text_after(error, "try again at "), now);
}

}  // namespace

event::Ended answered_with(std::string_view text) {
    if (const auto question = question_in(text)) {
        event::Ended ended{Ending::question, clip(*question, 1000)};
        ended.last_words = trim(text);
        return ended;
    }
    return {Ending::finished, clip(last_lines(trim(text), 1), 1000)};
}

bool is_overload(std::string_view error) {
    const Words words(error);
    return words.mention(kOfOverload) && !words.mention(kOfLimits);
}

event::Ended failed_with(std::string_view agent, std::string_view error, Time now) {
    const Words words(error);
    event::Ended ended{Ending::failed, fmt::format("{} failed: {}", agent, clip(trim(error), 600))};
    if (words.mention(kOfTheMachine)) {
        return ended;
    }
    if (words.mention(kOfLimits) || words.mention(kOfOverload)) {
        ended.how = Ending::limited;
        ended.resets_in = reset_in(lower(error), now);
    } else if (words.mention(kOfLogins)) {
        ended.how = Ending::logged_out;
    }
    return ended;
}

event::Ended left_with(std::string_view program, int wait_status) {
    if (wait_status == 0) {
        return {Ending::finished, "", 0};
    }
    return {Ending::failed, fmt::format("{} ended with {}", program, describe_exit(wait_status)),
            exit_code_of(wait_status)};
}

}  // namespace pastor
