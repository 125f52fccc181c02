#include "core/jobs/read_delivery.hpp"

#include "core/base/json.hpp"
#include "core/config/values.hpp"
#include "core/jobs/outbox_entry.hpp"

namespace pastor {
namespace {

std::optional<Template> template_of(Table& table, const std::string& key, const std::string& text,
                                    bool has_task) {
    try {
        return Template(text, has_task);
    } catch (const Error& flaw) {
        table.error(key, flaw.what(),
                    fmt::format("use {{{{ item.FIELD }}}}{} or {{{{ job.name }}}}",
                                has_task ? ", {{ task.id }}" : ""));
        return std::nullopt;
    }
}

std::vector<Template> read_templates(Table& table, const std::string& key) {
    std::vector<Template> templates;
    for (const auto& text : table.text_or_texts(key).value_or(Strings{})) {
        templates.push_back(template_of(table, key, text, true).value_or(Template()));
    }
    return templates;
}

template <NamedEnum Enum>
std::vector<Enum> read_choices(Table& table, const std::string& key) {
    std::vector<Enum> chosen;
    for (const auto& name : table.texts(key).value_or(Strings{})) {
        if (const auto known = from_name<Enum>(name)) {
            chosen.push_back(*known);
        } else {
            table.error(key, fmt::format("there is no \"{}\"", clip(name, 60)),
                        "list any of: " + all_names<Enum>());
        }
    }
    return chosen;
}

/// Never a place that a machine or an item names: the head's token goes there.
std::optional<Destination> read_destination(Table& table, const Job& job) {
    const auto as = table.choice<Delivery>("deliver");
    const auto named = table.text("deliver_to");
    if (!as) {
        return std::nullopt;
    }
    if (!named && job.forge) {
        return Destination{*as, job.forge->url, job.forge->api_url};
    }
    const std::string url =
        named.value_or(job.repo && job.repo->is_constant() ? job.repo->source() : "");
    if (!is_web_address(url)) {
        table.error(named ? "deliver_to" : "deliver", "names no repository to push to",
                    R"(write deliver_to = "https://github.com/owner/name")");
    }
    return Destination{*as, url, {}};
}

/// Returns `ready`.
bool read_pull(Table& table, PullTemplates& pull) {
    pull = {read_template(table, "title", true), read_template(table, "body", true),
            read_template(table, "base", true), read_templates(table, "labels"),
            read_templates(table, "reviewers")};
    if (pull.base && pull.base->is_constant() && !is_ref_name(pull.base->source())) {
        table.error("base", "is not a branch's name", R"(write one such as base = "main")");
    }
    const bool ready = table.flag("ready").value_or(false);
    table.finish();
    return ready;
}

void read_following(Table& table, FollowSettings& follow) {
    follow.on = read_choices<Trigger>(table, "follow");
    follow.rounds =
        table.number("follow_rounds", 1, FollowSettings::kMostRounds).value_or(follow.rounds);
    follow.delay = table.duration("follow_delay", Table::Zero::as_number).value_or(follow.delay);
}

}  // namespace

std::optional<Template> read_template(Table& table, const std::string& key, bool has_task) {
    const auto text = table.text(key);
    return text ? template_of(table, key, *text, has_task) : std::nullopt;
}

void read_delivery(Table& table, Job& job) {
    auto& deliver = job.request.deliver = read_destination(table, job);
    for (const Unread unread : read_choices<Unread>(table, "deliver_unread")) {
        job.deliver_unread.push_back(name_of(unread));
    }
    if (!job.deliver_unread.empty() && !table.has("deliver")) {
        table.warning("deliver_unread", "has no effect without `deliver`", "remove it");
    }
    read_following(table, job.follow);
    auto pull = table.table("pr");
    const bool ready = pull && read_pull(*pull, job.pull);
    if (deliver && deliver->as == Delivery::pr) {
        deliver->pull = {.ready = ready, .follow = job.follow};
    } else if (pull || !job.follow.on.empty()) {
        table.error(pull ? "pr" : "follow", "is for a job that opens pull requests",
                    R"(add deliver = "pr")");
    }
}

}  // namespace pastor
