#include "agents/claude/ending.hpp"

#include "agents/sessions/endings.hpp"
#include "core/base/json.hpp"
#include "core/base/text.hpp"

namespace pastor::claude {

event::Ended ending_of(const Json& result, const std::string& error,
                       const std::optional<Time>& reset) {
    const std::string text(trim(text_at(result, "result")));
    // Not by `subtype`, which says "success" for an API failure too.
    if (member(result, "is_error") == false) {
        return answered_with(text);
    }
    std::string reason = text.empty() ? text_at(result, "subtype") : text;
    for (const Json& more : member(result, "errors")) {
        reason += more.is_string() ? ": " + more.get<std::string>() : "";
    }
    event::Ended ended = failed_with("claude", reason);
    // There is no status when Claude gives up before any request, as with an expired login.
    const auto status = count_at(result, "api_error_status");
    if (text_at(result, "terminal_reason") != "api_error") {
        ended.how = Ending::failed;
    } else if (contains(std::array{402, 429, 503, 529}, status) || error == "rate_limit" ||
               error == "billing_error") {
        ended.how = Ending::limited;
    } else if (status == 401 || (status == 0 && error == "authentication_failed")) {
        ended.how = Ending::logged_out;
    }
    if (reset) {
        ended.resets_in = seconds_between(current_time(), *reset) + Seconds(1);
    }
    return ended;
}

}  // namespace pastor::claude
