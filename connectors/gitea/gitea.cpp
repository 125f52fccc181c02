#include "connectors/gitea/gitea.hpp"

namespace pastor::connectors {
namespace {

/// Gitea knows a draft by its title.
constexpr const char* kDraftPrefix = "WIP: ";
constexpr std::string_view kRuns = "/actions/runs/";

std::string without_draft_prefix(const std::string& title) {
    for (const std::string_view prefix : {"wip:", "[wip]"}) {
        if (lower(title).starts_with(prefix)) {
            return std::string(trim(title.substr(prefix.size())));
        }
    }
    return title;
}

}  // namespace

std::vector<GitHub::Probe> Gitea::probes(const TokenDuties& duties) {
    return {
        {duties.lists || duties.opens_pulls, "read issues", "GET", "/issues?limit=1", "read:issue"},
        {duties.comments, "comment", "POST", "/issues", "write:issue"},
        {duties.pushes, "push", "POST", "/branches", "write:repository"}};
}

IssueHistory Gitea::history_of(const Issue& issue, const std::string& label) {
    IssueHistory history;
    for (const Json& event : rest().all(fmt::format("/issues/{}/timeline", issue.number))) {
        const std::string kind = text_at(event, "type");
        if (kind == "change_title" || kind == "pull_push") {
            history.changed_after_label = true;
            history.changed_at = time_at(event, "created_at");
        } else if (!label.empty() &&
                   lower(text_at(member(event, "label"), "name")) == lower(label)) {
            // A body of "1" means that the label was added.
            history = {text_at(event, "body") == "1" ? login_at(event, "user") : "",
                       time_at(event, "created_at"), false, history.changed_at};
        }
    }
    return history;
}

std::vector<Post> Gitea::reviews(std::int64_t number,
                                 const std::function<bool(const std::string&)>& /*is_new*/) {
    std::vector<Post> posts;
    for (const Json& json : rest().all(fmt::format("/pulls/{}/reviews", number))) {
        const auto review = review_in(json);
        if (!review) {
            continue;
        }
        posts.push_back(*review);
        const std::string path =
            fmt::format("/pulls/{}/reviews/{}/comments", number, count_at(json, "id"));
        // A reply joins the review that began its thread, so an old review may have new comments.
        for (const Json& note :
             member(json, "comments_count") != 0 ? rest().call("GET", path) : Json()) {
            Post& post = posts.emplace_back(post_in(note, Post::Kind::line, "l"));
            post.at = std::max(post.at, review->at);
            post.is_settled = !login_at(note, "resolver").empty();
            post.path = text_at(note, "path");
            post.line = std::max(count_at(note, "position"), count_at(note, "original_position"));
            post.review = review->id;
        }
    }
    return posts;
}

Pull Gitea::pull_in(const Json& json) const {
    Pull pull = GitHub::pull_in(json);
    // Once the branch is deleted, its name is only in the label.
    if (pull.head_branch.starts_with("refs/pull/")) {
        pull.head_branch = text_at(member(json, "head"), "label");
    }
    // `mergeable` is false for any draft, and is brought up to date only when someone looks.
    pull.has_conflict.reset();
    pull.base_commit = text_at(json, "merge_base");
    return pull;
}

Pull Gitea::open_pull(const std::string& branch, const PullFields& fields) {
    PullFields titled = fields;
    titled.title = (fields.ready ? "" : kDraftPrefix) + fields.title.value();
    return GitHub::open_pull(branch, titled);
}

void Gitea::edit_pull(const Pull& pull, const PullFields& fields) {
    PullFields titled = fields;
    titled.ready = false;
    if (pull.is_draft && fields.ready) {
        titled.title = fields.title.value_or(without_draft_prefix(pull.issue.title));
    } else if (pull.is_draft && fields.title) {
        titled.title = kDraftPrefix + *fields.title;
    }
    GitHub::edit_pull(pull, titled);
}

/// Its Actions report as statuses, under names such as "CI / test (push)".
CiChecks Gitea::checks_on(const std::string& ref) {
    CiChecks found = statuses_on(ref);
    for (CiCheck& check : found.checks) {
        check.is_job = check.url.find(kRuns) != std::string::npos;
        if (check.is_job) {
            check.name = check.name.substr(0, check.name.rfind(" ("));
        }
        check.is_cancelled = check.is_job && check.summary == "Has been cancelled";
        if (check.is_cancelled) {
            check.state = CiState::pending;
        }
    }
    return found;
}

/// A status names its job's page, which has numbers of its own and not the job's id.
std::string Gitea::log_of(const CiCheck& check) {
    if (!check.is_job) {
        return check.summary;
    }
    const std::string page = check.url.substr(check.url.find(kRuns));
    const auto find_path = [&] {
        std::int64_t id = 0;
        const auto is_another = [&](const Json& job) {
            id = text_at(job, "html_url").ends_with(page) ? count_at(job, "id") : 0;
            return id == 0;
        };
        rest().each("/actions/jobs?status=failure", is_another, "jobs");
        return fmt::format("/actions/jobs/{}/logs", id);
    };
    // A job that is run again keeps its page, and has a new status.
    return rest()
        .lasting_text(fmt::format("{} {}", page, check.id), find_path)
        .value_or(check.summary);
}

}  // namespace pastor::connectors
