#include <fmt/core.h>

#include "core/config/sections.hpp"
#include "core/config/values.hpp"

namespace pastor {
namespace {

bool is_topic_name(std::string_view name) {
    return !name.empty() && name.size() <= 64 &&
           std::all_of(name.begin(), name.end(), [](unsigned char c) {
               return std::isalnum(c) != 0 || c == '-' || c == '_';
           });
}

std::optional<std::string> read_variable_name(Table& table, const char* key) {
    auto name = table.text(key);
    // Its text is not repeated, since it may be the secret itself.
    if (name && (!is_variable_name(*name) || name->starts_with("tk_"))) {
        table.error(key, "is not a variable's name",
                    "write one such as \"NTFY_TOKEN\", and set that in connectors/notifier/.env");
    }
    return name;
}

std::optional<Strings> read_kinds(Table& table, const char* key) {
    const Strings known(kNotifiedKinds.begin(), kNotifiedKinds.end());
    auto kinds = table.text_or_texts(key);
    for (const std::string& kind : kinds.value_or(Strings{})) {
        if (!contains(known, kind)) {
            table.error(key, fmt::format("nobody is notified of a kind \"{}\"", clip(kind, 80)),
                        suggest(kind, known));
        }
    }
    return kinds;
}

std::optional<Notifier::QuietHours> read_quiet_hours(Table& table) {
    const auto text = table.text("quiet");
    if (!text) {
        return std::nullopt;
    }
    const Strings ends = split(replace_all(*text, "–", "-"), '-');
    const auto from = ends.size() == 2 ? parse_time_of_day(ends[0]) : std::nullopt;
    const auto until = ends.size() == 2 ? parse_time_of_day(ends[1]) : std::nullopt;
    if (!from || !until || from == until) {
        table.error("quiet", "is not two different times of day", R"(write quiet = "22:00-07:00")");
        return std::nullopt;
    }
    return Notifier::QuietHours{*from, *until};
}

void check_topics(Table& table, const Notifier& notifier) {
    const std::string address = notifier.ntfy.value_or("");
    const std::string topic = address.substr(address.rfind('/') + 1);
    if (notifier.ntfy && (!is_web_address(address) || !is_topic_name(topic) ||
                          std::count(address.begin(), address.end(), '/') < 3)) {
        table.error(
            "ntfy", "is not a topic's address, with no password in it",
            R"(write ntfy = "https://HOST/TOPIC", and name a token's variable in `token_env`)");
    }
    for (const char* key : {"answers", "token_env"}) {
        if (table.has(key) && !table.has("ntfy")) {
            table.error(key, "is only for `ntfy`", "remove it");
        }
    }
    if (notifier.button_token_env && !table.has("answers")) {
        table.error("button_token_env", "is only for buttons", "add `answers`, or remove it");
    }
    if (!notifier.answers) {
        return;
    }
    if (!is_topic_name(*notifier.answers) || notifier.answers == topic) {
        table.error("answers", "is not the name of a second topic",
                    R"(write answers = "pastor-answers")");
    }
    if (!notifier.token_env) {
        table.error("answers", "buttons are only for a topic that needs a login",
                    "add `token_env`");
    } else if (notifier.token_env == notifier.button_token_env) {
        table.error("button_token_env", "would put the head's own token in each message",
                    "make a token that can only write to the topic of `answers`");
    }
}

void check_destination(Table& table, const Notifier& notifier) {
    const std::array keys{"ntfy", "webhook", "webhook_env", "command"};
    if (std::count_if(keys.begin(), keys.end(), [&](const char* key) { return table.has(key); }) !=
        1) {
        table.error("", "needs exactly one of `ntfy`, `webhook`, `webhook_env` and `command`",
                    "write a [notify.NAME] for each place that is to be told");
    }
    if (notifier.webhook && !is_web_address(*notifier.webhook)) {
        table.error("webhook", "must be an http or https address with no password in it",
                    "to take it from a variable, name that in `webhook_env`");
    }
    check_topics(table, notifier);
}

}  // namespace

Notifier read_notifier(Table& table, const Context& context) {
    check_name(table, "", table.name(), false);
    Notifier notifier;
    notifier.ntfy = table.text("ntfy");
    notifier.answers = table.text("answers");
    notifier.webhook = table.text("webhook");
    notifier.command = read_command(table);
    if (!notifier.command.empty() && contains(notifier.command[0], '/')) {
        notifier.command[0] = context.path_of(notifier.command[0]);
    }
    notifier.token_env = read_variable_name(table, "token_env");
    notifier.button_token_env = read_variable_name(table, "button_token_env");
    notifier.webhook_env = read_variable_name(table, "webhook_env");
    check_destination(table, notifier);

    notifier.on = read_kinds(table, "on").value_or(notifier.on);
    notifier.all = table.flag("all").value_or(false);
    notifier.gather = table.duration("gather", Table::Zero::as_number).value_or(notifier.gather);
    notifier.quiet = read_quiet_hours(table);
    notifier.urgent = read_kinds(table, "urgent").value_or(Strings{});
    if (const auto time = table.text("digest")) {
        notifier.digest = parse_time_of_day(*time);
        if (!notifier.digest) {
            table.error("digest", "is not a time of day", R"(write digest = "07:30")");
        }
    }
    table.finish();
    return notifier;
}

}  // namespace pastor
