#include "connectors/github/github.hpp"

namespace pastor::connectors {

Issue GitHub::issue_in(const Json& json, bool is_pull) {
    Issue issue{.number = count_at(json, "number"),
                .title = text_at(json, "title"),
                .body = text_at(json, "body"),
                .url = text_at(json, "html_url"),
                .author = login_at(json, "user"),
                .is_open = text_at(json, "state") != "closed",
                .is_pull = is_pull || !member(json, "pull_request").is_null(),
                .may_have_comments = member(json, "comments") != 0,
                .created_at = time_at(json, "created_at"),
                .updated_at = time_at(json, "updated_at"),
                .head_commit = text_at(member(json, "head"), "sha"),
                .base_branch = text_at(member(json, "base"), "ref")};
    for (const Json& label : member(json, "labels")) {
        issue.labels.push_back(label.is_string() ? label.get<std::string>()
                                                 : text_at(label, "name"));
    }
    return issue;
}

/// One page, at an address that never changes.
std::optional<Activity> GitHub::activity(bool pulls_only, const std::string& version) {
    const Response latest =
        rest_.request("GET",
                      fmt::format("/{}?state=all&sort={}&direction=desc",
                                  pulls_only ? "pulls" : "issues", by_update()),
                      {}, version.empty() ? Strings{} : Strings{"If-None-Match: " + version});
    if (latest.status == 304) {
        return std::nullopt;
    }
    Activity found{rest_.require(latest).header("etag"), {}};
    for (const Json& issue : latest.json()) {
        found.newest = std::max(found.newest, time_at(issue, "updated_at"));
    }
    return found;
}

void GitHub::each_issue(const IssueQuery& query, const std::function<void(const Issue&)>& visit) {
    const bool pulls = query.pulls_only;
    const auto& since = query.updated_since;
    std::string path = fmt::format("/{}?state={}", pulls ? "pulls" : "issues", query.state);
    if (since) {
        // `/pulls` has no `since`, and no `labels`.
        path += pulls ? fmt::format("&sort={}&direction=desc", by_update())
                      : "&since=" + url_escape(format_time(*since));
    }
    if (!pulls && !query.label.empty() && !contains(query.label, ',')) {
        path += "&labels=" + url_escape(query.label);
    }
    rest_.each(path, [&](const Json& json) {
        const Issue issue = issue_in(json, pulls);
        if (pulls && since && issue.updated_at < *since) {
            return false;
        }
        if (issue.number > 0) {
            visit(issue);
        }
        return true;
    });
}

std::optional<Issue> GitHub::issue(std::int64_t number) {
    const Response reply = rest_.request("GET", fmt::format("/issues/{}", number));
    if (reply.status == 404 || reply.status == 410) {
        return std::nullopt;
    }
    return issue_in(rest_.require(reply).json(), false);
}

void GitHub::close_issue(std::int64_t number) {
    rest_.call("PATCH", fmt::format("/issues/{}", number), {{"state", "closed"}});
}

IssueHistory GitHub::history_of(const Issue& issue, const std::string& label) {
    IssueHistory history;
    for (const Json& event : rest_.all(fmt::format("/issues/{}/events", issue.number))) {
        const std::string kind = text_at(event, "event");
        if (kind == "renamed" || kind == "head_ref_force_pushed") {
            history.changed_after_label = true;
            history.changed_at = time_at(event, "created_at");
        } else if (!label.empty() &&
                   lower(text_at(member(event, "label"), "name")) == lower(label)) {
            history = {kind == "labeled" ? login_at(event, "actor") : "",
                       time_at(event, "created_at"), false, history.changed_at};
        }
    }
    return history;
}

Json GitHub::about(std::int64_t number) const {
    const Strings names = split(rest_.name(), '/');
    return {{"owner", names.at(0)}, {"name", names.at(1)}, {"number", number}};
}

/// Of a pull request this cannot be shown, since a push counts as well.
bool GitHub::is_unedited_since(const Issue& issue, Time time) {
    if (issue.is_pull) {
        return false;
    }
    const Json data = rest_.graphql(
        "query($owner: String!, $name: String!, $number: Int!) {"
        " repository(owner: $owner, name: $name) {"
        " issue(number: $number) { title body lastEditedAt } } }",
        about(issue.number));
    const Json& now = member(member(data, "repository"), "issue");
    return now.contains("lastEditedAt") && time_at(now, "lastEditedAt") < time &&
           text_at(now, "title") == issue.title && text_at(now, "body") == issue.body;
}

}  // namespace pastor::connectors
