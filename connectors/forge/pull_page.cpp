#include "connectors/forge/pull_page.hpp"

#include "connectors/forge/comment.hpp"
#include "connectors/post_once.hpp"
#include "core/base/json.hpp"

namespace pastor::connectors {

std::string with_proof(const std::string& body, const std::string& proof) {
    constexpr std::string_view kStart = "<!-- pastor proof -->";
    constexpr std::string_view kEnd = "<!-- /pastor proof -->";
    if (proof.empty()) {
        return body;
    }
    const std::string block = fmt::format("{}\n\n{}\n{}", kStart, proof, kEnd);
    const auto end = body.rfind(kEnd);
    const auto start = end == std::string::npos ? end : body.rfind(kStart, end);
    if (start == std::string::npos) {
        return fmt::format("{}\n\n{}", trim(body), block);
    }
    return body.substr(0, start) + block + body.substr(end + kEnd.size());
}

PushedPull pushed_to(const Pull& pull) {
    return {.number = pull.issue.number,
            .url = pull.issue.url,
            .branch = pull.head_branch,
            .base_branch = pull.issue.base_branch,
            .is_draft = pull.is_draft,
            .is_open = pull.issue.is_open};
}

PullPage::PullPage(Forge& forge, const Json& input)
    : forge_(forge),
      input_(input),
      destination_(input.at("destination").get<Destination>()),
      details_(member(input, "details").get<PullDetails>()),
      marker_(text_at(input, "marker")),
      is_forced_(member(input, "forced") == true) {}

std::int64_t PullPage::own_issue() const {
    const auto& issue = details_.issue;
    return issue && issue->repo.key() == destination_.repo().key() ? issue->number : 0;
}

std::string PullPage::closing_line() const {
    const auto& issue = details_.issue;
    if (!issue) {
        return "";
    }
    if (own_issue() > 0) {
        return fmt::format("Closes #{}\n\n", issue->number);
    }
    const auto [root, name] = issue->repo.root_and_name();
    return lower(root) == lower(destination_.repo().root_and_name().first)
               ? fmt::format("Closes {}#{}\n\n", name, issue->number)
               : fmt::format("For {}\n\n", issue->url);
}

std::string PullPage::body_with(const std::string& description) const {
    return without_token(forge_, with_proof(closing_line() + description, details_.proof));
}

Pull PullPage::open(const std::string& branch, const std::string& base_branch) {
    const PullFields fields{without_token(forge_, text_at(input_, "title")),
                            body_with(text_at(input_, "body")) + "\n" + marker_, base_branch,
                            destination_.pull.ready};
    Pull pull;
    post_once(marker_, is_forced_, [&] { pull = forge_.open_pull(branch, fields); });
    return pull;
}

bool PullPage::has_opened(const Pull& pull) const {
    return !marker_.empty() && pull.issue.body.find(marker_) != std::string::npos;
}

void PullPage::attempt(const std::string& what, const std::function<void()>& work) {
    try {
        work();
    } catch (const Error& failure) {
        if (failure.code() != kTurnedDown) {
            throw;
        }
        const std::string_view why =
            failure.what();  // Its advice is about the repo, which is there.
        warnings_.push_back(fmt::format("{}: {}", what, why.substr(0, why.find("; "))));
    }
}

/// Whatever people have written in it stays, unless the user has given new text.
void PullPage::update(const Pull& pull) {
    const PullOptions& options = destination_.pull;
    PullFields edits{options.title, {}, options.base, options.ready};
    const std::string body =
        options.body ? body_with(*options.body)
                     : with_proof(pull.issue.body, without_token(forge_, details_.proof));
    if (body != pull.issue.body) {
        edits.body = body;
    }
    forge_.edit_pull(pull, edits);
}

void PullPage::link_from_issue(const Pull& pull) {
    const LinkedIssue& issue = details_.issue.value();
    // The token is for one server.
    if (lower(issue.repo.root_and_name().first) ==
        lower(destination_.repo().root_and_name().first)) {
        const auto other = own_issue() > 0 ? nullptr : open_forge(issue.repo);
        comment_once(other ? *other : forge_,
                     {issue.number, fmt::format("pastor has opened {} for this.\n", pull.issue.url),
                      replace_all(marker_, " -->", " link -->")},
                     is_forced_);
    }
}

PushedPull PullPage::complete(const Pull& pull, const std::string& tip) {
    const PullOptions& options = destination_.pull;
    PushedPull pushed = pushed_to(pull);
    pushed.is_new = has_opened(pull);
    if (details_.status) {
        attempt("its commit has no status", [&] { forge_.set_status(tip, *details_.status); });
    }
    if (!pushed.is_new) {
        attempt("its text or its state is not up to date", [&] {
            update(pull);
            pushed.is_draft = pushed.is_draft && !options.ready;
            pushed.base_branch = options.base.value_or(pushed.base_branch);
        });
    }
    if (!options.labels.empty()) {
        attempt("it lacks a label", [&] { forge_.add_labels(pushed.number, options.labels); });
    }
    for (const auto& user : options.reviewers) {
        attempt(fmt::format("{} was not asked for a review", user),
                [&] { forge_.request_review(pushed.number, user); });
    }
    if (pushed.is_new && details_.issue) {
        attempt("its issue has no link to it", [&] { link_from_issue(pull); });
    }
    pushed.warnings = warnings_;
    return pushed;
}

}  // namespace pastor::connectors
