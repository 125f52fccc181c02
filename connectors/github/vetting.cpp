#include "connectors/github/vetting.hpp"

namespace pastor::connectors {

void Vetting::judge(const Json& issue, bool is_pull, ItemFacts& facts) {
    const std::string author = login_at(issue, "user");
    if (can_write(author)) {
        facts.stranger.reset();
        return;
    }
    facts.stranger = fmt::format(
        forge_.has_token() ? fmt::runtime("{} is not known to have write access")
                           : fmt::runtime("{}'s access cannot be checked without a token"),
        author.empty() ? "a deleted account" : clip(author, 60));
    if (!label_.empty() && forge_.has_token()) {
        const auto objection = label_objection(issue, is_pull);
        facts.vouched = !objection;
        *facts.stranger += objection ? ", and " + *objection : "";
    }
}

/// Not by `author_association`: a member or a collaborator may be able only to read.
bool Vetting::can_write(const std::string& login) {
    if (login.empty() || !forge_.has_token()) {
        return false;
    }
    if (!writers_.contains(login)) {
        const Response reply =
            forge_.request("GET", "/collaborators/" + url_escape(login) + "/permission");
        writers_[login] = reply.ok() && contains(std::array{"owner", "admin", "write"},
                                                 text_at(reply.json(), "permission"));
    }
    return writers_.at(login);
}

std::optional<std::string> Vetting::label_objection(const Json& issue, bool is_pull) {
    Json labelling;
    bool renamed = false;
    const bool gitea = forge_.is_gitea();
    forge_.each(
        fmt::format("/issues/{}/{}", member(issue, "number").dump(), gitea ? "timeline" : "events"),
        [&](const Json& event) {
            const std::string kind = text_at(event, gitea ? "type" : "event");
            if (lower(text_at(member(event, "label"), "name")) == lower(label_)) {
                // Gitea has one kind for both; a body of "1" means that the label was added.
                const bool added = gitea ? text_at(event, "body") == "1" : kind == "labeled";
                labelling = added ? event : Json();
                renamed = false;
            }
            renamed = renamed || kind == "renamed" || kind == "change_title" ||
                      kind == "pull_push" || kind == "head_ref_force_pushed";
            return true;
        });
    // An issue template applies its labels in the author's name.
    if (!can_write(login_at(labelling, gitea ? "user" : "actor"))) {
        return fmt::format("no writer applied the label {}", label_);
    }
    const Time labelled = time_at(labelling, "created_at");
    const Time updated = time_at(issue, "updated_at");
    const bool untouched = updated <= labelled && labelled <= updated + Seconds(1);
    // Only GitHub tells an edit from a comment, and for a pull request a push counts as well.
    if (!renamed && (untouched || (!gitea && !is_pull && unedited_since(issue, labelled)))) {
        return std::nullopt;
    }
    return fmt::format("it may have been edited since it was labelled; apply {} again", label_);
}

bool Vetting::unedited_since(const Json& issue, Time labelled) {
    const Strings names = split(forge_.repo(), '/');
    const Json data = forge_.graphql(
        "query($owner: String!, $name: String!, $number: Int!) { repository(owner: $owner, name: "
        "$name)"
        " { issue(number: $number) { title body lastEditedAt } } }",
        {{"owner", names.at(0)}, {"name", names.at(1)}, {"number", member(issue, "number")}});
    const Json& now = member(member(data, "repository"), "issue");
    return now.contains("lastEditedAt") && time_at(now, "lastEditedAt") < labelled &&
           text_at(now, "title") == text_at(issue, "title") &&
           text_at(now, "body") == text_at(issue, "body");
}

}  // namespace pastor::connectors
