#include "core/config/notifier.hpp"

#include "core/base/json.hpp"

namespace pastor {

PASTOR_JSON_FIELDS(Notifier, ntfy, answers, webhook, token_env, button_token_env, webhook_env)

std::string Notifier::service() const {
    if (ntfy) {
        return "ntfy";
    }
    return command.empty() ? "webhook" : "command";
}

Strings Notifier::variables() const {
    Strings names;
    for (const auto& name : {token_env, button_token_env, webhook_env}) {
        if (name) {
            names.push_back(*name);
        }
    }
    return names;
}

Time Notifier::after_quiet(Time time) const {
    if (!quiet) {
        return time;
    }
    const Time end = next_local_time(time, quiet->until);
    return end < next_local_time(time, quiet->from) ? end : time;
}

}  // namespace pastor
