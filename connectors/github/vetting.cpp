#include "connectors/github/vetting.hpp"

#include "connectors/steps.hpp"

namespace pastor::connectors {

void Vetting::judge(const Json& issue, bool is_pull, ItemFacts& facts) {
    const std::string author = login_at(issue, "user");
    if (can_write(author)) {
        facts.stranger.reset();
        return;
    }
    const std::string who = author.empty() ? "a deleted account" : clip(author, 60);
    if (!forge_.has_token()) {
        facts.stranger = fmt::format("{}'s access cannot be checked without a token", who);
        return;
    }
    facts.stranger = refused_.contains(author)
                         ? fmt::format("{}'s access cannot be checked: {}", who, refusal())
                         : who + " is not known to have write access";
    if (!label_.empty()) {
        const auto objection = label_objection(issue, is_pull);
        facts.vouched = !objection;
        *facts.stranger += objection ? ", and " + *objection : "";
    }
}

std::string Vetting::refusal() const {
    return fmt::format("the token may not ask for a user's permission (403), which takes {}",
                       forge_.is_gitea() ? "an admin of the repo" : "push access to the repo");
}

/// Not by `author_association`: a member or a collaborator may be able only to read.
bool Vetting::can_write(const std::string& login) {
    if (login.empty() || !forge_.has_token()) {
        return false;
    }
    if (!writers_.contains(login)) {
        const Response reply =
            forge_.request("GET", "/collaborators/" + url_escape(login) + "/permission");
        if (reply.status == 403) {
            if (refused_.empty()) {
                warn(fmt::format("{}, so writers count as strangers; {}", refusal(),
                                 token_advice()));
            }
            refused_.insert(login);
        }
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
    if (const std::string actor = login_at(labelling, gitea ? "user" : "actor");
        !can_write(actor)) {
        return refused_.contains(actor)
                   ? fmt::format("the access of {}, who applied the label, cannot be checked",
                                 clip(actor, 60))
                   : fmt::format("no writer applied the label {}", label_);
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
