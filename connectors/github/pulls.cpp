#include "connectors/github/github.hpp"

namespace pastor::connectors {

std::string GitHub::default_branch() { return text_at(rest_.call("GET", ""), "default_branch"); }

Pull GitHub::pull_in(const Json& json) const {
    const Json& head = member(json, "head");
    const Json& base = member(json, "base");
    Pull pull{
        .issue = issue_in(json, true),
        .is_merged = member(json, "merged") == true || member(json, "merged_at").is_string(),
        .is_draft = member(json, "draft") == true,
        .is_from_fork = member(member(head, "repo"), "id") != member(member(base, "repo"), "id"),
        .head_branch = text_at(head, "ref"),
        .base_commit = text_at(base, "sha")};
    // `behind` and `blocked` are no conflict, and null means that it is being worked out.
    if (text_at(json, "mergeable_state") == "dirty") {
        pull.has_conflict = true;
    } else if (member(json, "mergeable") == true) {
        pull.has_conflict = false;
    }
    return pull;
}

std::optional<Pull> GitHub::pull(std::int64_t number) {
    const Response reply = rest_.request("GET", fmt::format("/pulls/{}", number));
    return reply.status == 404 ? std::nullopt : std::optional(pull_in(rest_.require(reply).json()));
}

std::vector<Pull> GitHub::pulls_from(const std::string& branch) {
    const std::string owner = rest_.name().substr(0, rest_.name().find('/'));
    std::vector<Pull> pulls;
    // Gitea ignores the filter.
    rest_.each("/pulls?state=all&head=" + url_escape(owner + ":" + branch), [&](const Json& json) {
        if (Pull pull = pull_in(json); pull.is_from(branch)) {
            pulls.push_back(std::move(pull));
        }
        return true;
    });
    std::sort(pulls.begin(), pulls.end(),
              [](const Pull& a, const Pull& b) { return a.issue.number > b.issue.number; });
    return pulls;
}

std::string GitHub::ref_of_pull(std::int64_t number) const {
    return fmt::format("refs/pull/{}/head", number);
}

std::optional<std::int64_t> GitHub::pull_of_ref(const std::string& ref) const {
    const Strings parts = split(ref.starts_with("refs/") ? ref : "refs/" + ref, '/');
    if (parts.size() != 4 || parts[1] != "pull" ||
        parts[2].find_first_not_of("0123456789") != std::string::npos) {
        return std::nullopt;
    }
    return std::strtoll(parts[2].c_str(), nullptr, 10);
}

Pull GitHub::open_pull(const std::string& branch, const PullFields& fields) {
    Json pull{{"title", fields.title},
              {"body", fields.body},
              {"head", branch},
              {"base", fields.base},
              {"draft", !fields.ready}};
    return pull_in(rest_.call("POST", "/pulls", pull));
}

void GitHub::edit_pull(const Pull& pull, const PullFields& fields) {
    const std::string path = fmt::format("/pulls/{}", pull.issue.number);
    Json edits = Json::object();
    for (const auto& [key, text] :
         {std::pair{"title", &fields.title}, std::pair{"body", &fields.body},
          std::pair{"base", &fields.base}}) {
        if (*text) {
            edits[key] = **text;
        }
    }
    if (!edits.empty()) {
        rest_.call("PATCH", path, edits);
    }
    if (fields.ready && pull.is_draft) {
        // Only GraphQL can, and that gives its errors with a status of 200.
        const Json data = rest_.graphql(
            "mutation($id: ID!) { markPullRequestReadyForReview(input: {pullRequestId: $id}) {"
            " pullRequest { isDraft } } }",
            {{"id", text_at(rest_.call("GET", path), "node_id")}});
        if (member(data, "markPullRequestReadyForReview").is_null()) {
            throw Error(kTurnedDown, "the forge would not take it out of draft");
        }
    }
}

void GitHub::add_labels(std::int64_t number, const Strings& labels) {
    const Json now =
        rest_.call("POST", fmt::format("/issues/{}/labels", number), {{"labels", labels}});
    // Gitea passes over a label that the repo does not have.
    Strings unknown = labels;
    for (const Json& label : now) {
        std::erase_if(unknown, [&](const auto& name) {
            return lower(name) == lower(text_at(label, "name"));
        });
    }
    if (!unknown.empty()) {
        throw Error(kTurnedDown, "the repo has no label {}", some_of(unknown));
    }
}

void GitHub::request_review(std::int64_t number, const std::string& user) {
    const auto slash = user.find('/');  // As in "org/team".
    rest_.require(rest_.request("POST", fmt::format("/pulls/{}/requested_reviewers", number),
                                {{slash == std::string::npos ? "reviewers" : "team_reviewers",
                                  Strings{user.substr(slash + 1)}}}));
}

}  // namespace pastor::connectors
