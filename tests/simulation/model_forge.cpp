#include "tests/simulation/model_forge.hpp"

#include "core/base/error.hpp"

namespace pastor::simulation {

void ModelForge::await_request() {
    if (dice_.strikes("forge: requests that were slow", 25)) {
        meanwhile_();
    }
    if (dice_.strikes("forge: requests that failed", 40)) {
        throw Error("runtime_error", "it is down");
    }
    answered_at_ = dice_.now;
}

void ModelForge::await_answer() {
    if (dice_.strikes("forge: writes that failed after they were accepted", 5)) {
        throw Error("runtime_error", "it gave no answer");
    }
}

ModelForge::Issue ModelForge::as_listed(const ModelRepo::Page& page) const {
    Issue issue{.number = page.number,
                .title = "Fix it",
                .body = page.marker,
                .url = fmt::format("https://github.com/o/r/issues/{}", page.number),
                .author = "writer",
                .is_open = page.is_open(),
                .is_pull = page.is_pull(),
                .updated_at = page.closed_at.value_or(page.labelled_at.value_or(Time())),
                .base_branch = "main"};
    for (const ModelRepo::Said& said : page.posts) {
        if (said.shows_at <= dice_.now) {
            issue.updated_at = std::max(issue.updated_at, said.post.at);
        }
    }
    for (const ModelRepo::Push& push : page.pushes) {
        if (push.shows_at <= dice_.now) {
            issue.updated_at = std::max(issue.updated_at, push.at);
            issue.head_commit = push.commit;
        }
    }
    return issue;
}

connectors::PullHistory ModelForge::read_history(
    const Pull& pull, const std::function<bool(const connectors::PullHistory&)>& wants_commits) {
    await_request();
    const std::string head = repo_.page(pull.issue.number).head();
    connectors::PullHistory history{head, repo_.conflicts(head)};
    if (wants_commits(history)) {
        const std::string fork = repo_.fork_of(head);
        PullCommits& commits = history.commits.emplace(PullCommits{{0, fork, fork, head, true}});
        if (history.has_conflict) {
            commits.merge = {0, repo_.base.back(), repo_.base.back(), head, true, true};
        }
        history.bundle = head;
    }
    return history;
}

connectors::Access ModelForge::access_of(const std::string& user) {
    await_request();
    return user == "stranger" ? connectors::Access::none : connectors::Access::write;
}

void ModelForge::each_issue(const connectors::IssueQuery& query,
                            const std::function<void(const Issue&)>& visit) {
    await_request();
    for (const ModelRepo::Page& page : repo_.pages) {
        if (const Issue issue = as_listed(page); issue.updated_at >= query.updated_since) {
            visit(issue);
        }
    }
}

std::optional<ModelForge::Issue> ModelForge::issue(std::int64_t number) {
    await_request();
    return as_listed(repo_.page(number));
}

std::vector<ModelForge::Post> ModelForge::shown(const ModelRepo::Page& page, bool reviews) const {
    std::vector<Post> posts;
    for (const ModelRepo::Said& said : page.posts) {
        if (said.shows_at <= dice_.now && said.is_review() == reviews) {
            posts.insert(posts.begin(), said.post);  // No order is promised.
        }
    }
    return posts;
}

std::vector<ModelForge::Post> ModelForge::conversation(std::int64_t number) {
    await_request();
    return shown(repo_.page(number), false);
}

std::vector<ModelForge::Post> ModelForge::conversations_since(Time time) {
    await_request();
    std::vector<Post> posts;
    for (const ModelRepo::Page& page : repo_.pages) {
        for (Post& post : shown(page, false)) {
            if (post.at >= time) {
                posts.push_back(std::move(post));
            }
        }
    }
    return posts;
}

std::vector<ModelForge::Post> ModelForge::reviews(
    std::int64_t number, const std::function<bool(const std::string&)>& /*is_new*/) {
    await_request();
    return shown(repo_.page(number), true);
}

void ModelForge::comment(std::int64_t number, const std::string& text,
                         const std::string& reply_to) {
    await_request();
    repo_.post(
        repo_.page(number), ModelRepo::Author::pastor,
        {.kind = reply_to.empty() ? Post::Kind::conversation : Post::Kind::line, .text = text});
    await_answer();
}

std::optional<ModelForge::Pull> ModelForge::pull(std::int64_t number) {
    await_request();
    const ModelRepo::Page& page = repo_.page(number);
    Pull pull{.issue = as_listed(page), .is_merged = page.is_merged, .head_branch = page.branch};
    if (dice_.one_in(2)) {
        pull.has_conflict = repo_.conflicts(pull.issue.head_commit);
    }
    return pull;
}

connectors::CiChecks ModelForge::checks_on(const std::string& ref) {
    await_request();
    CiState own = CiState::passed;
    for (const ModelRepo::Page& page : repo_.pages) {
        for (const ModelRepo::Push& push : page.pushes) {
            if (push.commit == ref && push.ci_ends_at > dice_.now) {
                own = CiState::pending;
            } else if (push.commit == ref && repo_.is_red(ref)) {
                own = CiState::failed;
            }
        }
    }
    return {
        {{"tests", own}, {kBasesCheck, repo_.is_base_broken ? CiState::failed : CiState::passed}}};
}

}  // namespace pastor::simulation
