#include "connectors/http.hpp"
#include "connectors/notify/secret.hpp"
#include "core/base/lines.hpp"
#include "core/config/notifier.hpp"
#include "core/jobs/notice.hpp"

// A button has the phone post its token to a second topic, which the head reads. So the head needs
// no open port.
namespace pastor::connectors {
namespace {

constexpr int kUsualPriority = 3;
constexpr int kHighPriority = 4;
/// The server sends a line every 45 seconds.
constexpr Seconds kLongestSilence{120};

struct Ntfy {
    explicit Ntfy(const Json& input) : notifier(input.at("notifier").get<Notifier>()) {}

    Notifier notifier;
    std::string server = notifier.ntfy.value().substr(0, notifier.ntfy->rfind('/'));
    std::string topic = notifier.ntfy->substr(server.size() + 1);
    Api api{server, notifier_secret(notifier.token_env), {}};

    std::string answers() const { return fmt::format("{}/{}", server, notifier.answers.value()); }
};

void require_ok(const Response& response) {
    if (response.status == 429) {
        throw RateLimited(response.complaint(), Seconds(60));
    }
    if (!response.ok()) {
        throw Error(response.error_code(), "{}", response.complaint());
    }
}

/// Whoever can read the topic can press its buttons. So this asks as a stranger, before each offer.
bool needs_login(const Ntfy& ntfy) {
    const Response response =
        Api(ntfy.server, "", {}).send("GET", fmt::format("/{}/json?poll=1&since=1s", ntfy.topic));
    if (response.status == 401 || response.status == 403) {
        return true;
    }
    require_ok(response);
    return false;
}

Json button_for(const Ntfy& ntfy, const char* label, const std::string& token) {
    Json action{{"action", "http"},
                {"label", label},
                {"url", ntfy.answers()},
                {"body", token},
                {"clear", true}};
    if (const std::string login = notifier_secret(ntfy.notifier.button_token_env); !login.empty()) {
        action["headers"] = {{"Authorization", "Bearer " + login}};
    }
    return action;
}

/// Does what a phone and the head would.
void try_buttons(Ntfy& ntfy) {
    if (!needs_login(ntfy)) {
        throw Error(kNeedsFix,
                    "anyone can read {}, and could press its buttons; make it need a login, or "
                    "remove `answers`",
                    ntfy.notifier.ntfy.value());
    }
    const Response pressed = Api(ntfy.server, notifier_secret(ntfy.notifier.button_token_env), {})
                                 .send_bytes("POST", ntfy.answers(), "test", {});
    if (!pressed.ok()) {
        throw Error(
            kNeedsFix,
            "a button could not post: {}; name a token that may write there in `button_token_env`",
            pressed.complaint());
    }
    if (const Response read = ntfy.api.send("GET", ntfy.answers() + "/json?poll=1&since=1s");
        !read.ok()) {
        throw Error(kNeedsFix,
                    "the head could not read the answers: {}; let its token read that topic",
                    read.complaint());
    }
}

}  // namespace

void notify_by_ntfy(const Json& input) {
    Ntfy ntfy(input);
    const auto message = input.get<Message>();
    Json post{{"topic", ntfy.topic},
              {"title", message.title},
              {"message", message.text},
              {"priority", message.is_urgent ? kHighPriority : kUsualPriority}};
    if (message.is_test && ntfy.notifier.answers) {
        try_buttons(ntfy);
    }
    if (!message.approve.empty() && ntfy.notifier.answers) {
        if (needs_login(ntfy)) {
            post["actions"] = {button_for(ntfy, "Approve", message.approve),
                               button_for(ntfy, "Refuse", message.refuse)};
        } else {
            post["message"] =
                message.text + "\nThere are no buttons, since anyone can read this topic.";
        }
    }
    require_ok(ntfy.api.send("POST", "/", post));
}

void list_presses(const Json& input) {
    Ntfy ntfy(input);
    ntfy.api.wait_up_to(kLongestSilence);
    LineBuffer lines(1 << 20);
    // From the start, since a token works only once, and a press may have come while no head ran.
    require_ok(ntfy.api.stream(ntfy.answers() + "/json?since=all", [&](std::string_view bytes) {
        lines.append(bytes);
        while (const auto line = lines.next()) {
            const Json event = Json::accept(*line) ? parse_json(*line) : Json();
            if (text_at(event, "event") == "open") {
                emit({{"type", "listening"}});
            } else if (text_at(event, "event") == "message") {
                emit({{"type", "press"}, {"token", clip(text_at(event, "message"), 100)}});
            }
        }
    }));
}

}  // namespace pastor::connectors
