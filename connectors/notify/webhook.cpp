#include "connectors/http.hpp"
#include "connectors/notify/secret.hpp"
#include "core/config/notifier.hpp"
#include "core/config/values.hpp"
#include "core/jobs/notice.hpp"

namespace pastor::connectors {
namespace {

constexpr std::size_t kMaxDiscordChars = 1990;
constexpr int kSuppressEmbeds = 1 << 2;

/// Slack and Discord each read their own keys, and ignore the other's. In both, an agent's words
/// mention nobody, hide no link, and have no address fetched for a preview.
Json post_for(const Message& message) {
    const std::string words = message.title + "\n" + message.text;
    return {{"text",
             replace_all(replace_all(replace_all(words, "&", "&amp;"), "<", "&lt;"), ">", "&gt;")},
            {"mrkdwn", false},
            {"unfurl_links", false},
            {"unfurl_media", false},
            {"content",
             fmt::format("```\n{}\n```", clip(replace_all(words, "`", "ˋ"), kMaxDiscordChars))},
            {"allowed_mentions", {{"parse", Json::array()}}},
            {"flags", kSuppressEmbeds},
            {"needs", message.needs}};
}

}  // namespace

void notify_by_webhook(const Json& input) {
    const auto notifier = input.at("notifier").get<Notifier>();
    const std::string url =
        notifier.webhook ? *notifier.webhook : notifier_secret(notifier.webhook_env);
    if (!is_web_address(url)) {
        throw Error(kNeedsFix, "{} is not an http or https address", notifier.webhook_env.value());
    }
    try {
        const Response response =
            Api(url, "", {}).send("POST", url, post_for(input.get<Message>()));
        if (!response.ok()) {
            throw Error(response.error_code(), "{}", response.complaint());
        }
    } catch (const Error& failure) {
        // All of the address but its host is a secret.
        const std::string address = url.substr(0, url.find('?'));
        throw Error(
            failure.code(), "{}",
            replace_all(failure.what(), address.substr(0, address.find_last_not_of('/') + 1),
                        host_of(url)));
    }
}

}  // namespace pastor::connectors
