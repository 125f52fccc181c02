#include "connectors/catalogue.hpp"

#include "core/base/places.hpp"
#include "core/config/values.hpp"
#include "core/jobs/item_origin.hpp"

namespace pastor {
namespace {

/// Long enough to page through a large repo.
constexpr Seconds kListing = std::chrono::minutes(15);
constexpr Seconds kWriting = std::chrono::minutes(2);

Step step(const std::string& id, const char* verb, Seconds timeout) {
    return {{sibling_program("pastor-connector"), id, verb}, timeout};
}

Connector base(const std::string& id, const char* description) {
    Connector connector;
    connector.id = id;
    connector.version = PASTOR_VERSION;
    connector.description = description;
    connector.source = step(id, "list", kListing);
    connector.check = [](Table&) {};
    return connector;
}

void check_url(Table& table, const char* key) {
    const auto url = table.text(key);
    if (url && !is_web_address(*url)) {
        table.error(
            key, "must be an http or https address with no password in it",
            "write one such as \"https://host/api/v3\", and put the token in the connector's .env");
    }
}

void check_github(Table& table) {
    const auto repo = table.text("repo");
    const Strings parts = split(repo.value_or("a/b"), '/');
    const auto usable = [](const std::string& part) {
        return is_name("x" + part.substr(0, 60), true) && part != "." && part != "..";
    };
    if (repo &&
        (parts.size() != 2 || join(parts, "/") != repo || !usable(parts[0]) || !usable(parts[1]))) {
        table.error("repo", "is not a repository's name", "write repo = \"owner/name\"");
    }
    table.text("label");
    table.one_of("state", "state", {"open", "closed", "all"});
    check_url(table, "api_url");
}

Connector github(const std::string& id, const char* description) {
    Connector connector = base(id, description);
    connector.config = {
        {"repo", {true, "the repository, as \"owner/name\""}},
        {"label", {false, "take only what has this label"}},
        {"state", {false, "open (the default), closed or all"}},
        {"api_url", {false, "for GitHub Enterprise (…/api/v3) or Gitea (…/api/v1)"}},
        {"authors", {false, "vetted (the default), writers or anyone"}},
        {"comment", {false, "off (the default), review or auto"}},
        {"mention", {false, "what a writer's comment says to address pastor; \"\" for nothing"}}};
    connector.secrets = {
        {"GH_TOKEN", "a token, for one host; with several, write GH_TOKEN_HOST_NAME"},
        {"GITHUB_TOKEN", "used when there is no GH_TOKEN"}};
    connector.comment = step(kForgeConnector, "comment", kWriting);
    connector.check = check_github;
    return connector;
}

Connector github_prs() {
    Connector connector = github(kPullsConnector, "Pull requests on GitHub or Gitea");
    connector.config["each_head"] = {false, "true takes a pull request again at each new head"};
    connector.check = [](Table& table) {
        check_github(table);
        table.flag("each_head");
    };
    return connector;
}

Connector paperclip() {
    Connector connector =
        base("paperclip", "Tasks in Paperclip: claimed, worked on, and handed back for review");
    connector.config = {
        {"api_url", {true, "the server, such as \"http://127.0.0.1:3100\""}},
        {"company", {true, "the company's id"}},
        {"project", {false, "take only this project's, by id"}},
        {"label", {false, "take only those with this label, by id"}},
        {"unassigned", {false, "true also takes tasks that are assigned to nobody"}},
        {"reviewer", {false, "the user to hand them back to, by id"}},
        {"comment", {false, "off (the default), review or auto"}}};
    connector.secrets = {{"PAPERCLIP_API_KEY", "a board key; a local trusted server needs none"}};
    connector.comment = step(connector.id, "comment", kWriting);
    connector.claim = step(connector.id, "claim", kWriting);
    connector.hand_back = step(connector.id, "hand-back", kWriting);
    connector.check = [](Table& table) {
        check_url(table, "api_url");
        table.flag("unassigned");
        for (const char* key : {"company", "project", "label", "reviewer"}) {
            table.text(key);
        }
    };
    return connector;
}

}  // namespace

Connectors built_in_connectors() {
    Connector clock = base("clock", "One item for each run");
    clock.from_outside = false;
    Connectors all;
    for (const Connector& connector : {clock, github(kIssuesConnector, "Issues on GitHub or Gitea"),
                                       github_prs(), paperclip()}) {
        all[connector.id] = connector;
    }
    return all;
}

std::pair<Connector, Step> audit_step(const std::string& target) {
    Connector connector = base("audit", "Copies of the audit trail");
    connector.secrets = {{"AUDIT_TOKEN", "sent as a bearer token"}};
    return {connector, step(connector.id, target.c_str(), kWriting)};
}

Connector connector_of(const Notifier& notifier) {
    Connector connector = base("notifier", "Notifications");
    for (const std::string& name : notifier.variables()) {
        connector.secrets[name] = "";
    }
    connector.notify = notifier.command.empty()
                           ? step(connector.id, notifier.service().c_str(), kWriting)
                           : Step{notifier.command};
    return connector;
}

const ForgeSteps& forge_steps() {
    static const ForgeSteps steps = [] {
        Connector connector = github(kForgeConnector, "Pushes, comments and polls");
        connector.push = step(connector.id, "push", kListing);
        return ForgeSteps{connector, step(connector.id, "poll", kListing),
                          step(connector.id, "check", Seconds(60))};
    }();
    return steps;
}

Strings built_in_secrets() {
    Strings names = keys_of(audit_step("url").first.secrets);
    for (const auto& [id, connector] : built_in_connectors()) {
        for (const auto& [name, description] : connector.secrets) {
            names.push_back(name);
        }
    }
    return names;
}

}  // namespace pastor
