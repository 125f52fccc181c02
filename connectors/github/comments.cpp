#include <thread>

#include "connectors/github/github.hpp"

namespace pastor::connectors {

Post GitHub::post_in(const Json& json, Post::Kind kind, const char* id_prefix) {
    const Json& user = member(json, "user");
    const std::string author = text_at(user, "login");
    return {.id = id_prefix + member(json, "id").dump(),
            .kind = kind,
            .author = author,
            // Gitea's own users, such as that of its Actions, have ids below zero.
            .is_by_bot = text_at(user, "type") == "Bot" || author.ends_with("[bot]") ||
                         (member(user, "id").is_number() && user["id"] < 0),
            .at = time_at(json, json.contains("submitted_at") ? "submitted_at" : "created_at"),
            .edited_at = time_at(json, "updated_at"),
            .text = text_at(json, "body")};
}

std::optional<Post> GitHub::review_in(const Json& json) {
    using enum Post::Kind;
    const std::string state = text_at(json, "state");
    if (state == "PENDING" || state == "REQUEST_REVIEW") {
        return std::nullopt;
    }
    const bool objects = state == "CHANGES_REQUESTED" || state == "REQUEST_CHANGES";
    Post post = post_in(json,
                        objects               ? change_request
                        : state == "APPROVED" ? approval
                                              : review,
                        "r");
    post.is_settled = state == "DISMISSED" || member(json, "dismissed") == true;
    return post;
}

std::vector<Post> GitHub::conversation(std::int64_t number) {
    std::vector<Post> posts;
    for (const Json& json : rest_.all(fmt::format("/issues/{}/comments", number))) {
        posts.push_back(post_in(json, Post::Kind::conversation, "c"));
    }
    return posts;
}

std::vector<Post> GitHub::conversations_since(Time time) {
    std::vector<Post> posts;
    for (const Json& json :
         rest_.all("/issues/comments?sort=updated&since=" + url_escape(format_time(time)))) {
        // Gitea has one of these, and GitHub the first.
        const std::string url = text_at(json, "issue_url").empty()
                                    ? text_at(json, "pull_request_url")
                                    : text_at(json, "issue_url");
        posts.emplace_back(post_in(json, Post::Kind::conversation, "c")).thread =
            std::strtoll(url.substr(url.rfind('/') + 1).c_str(), nullptr, 10);
    }
    return posts;
}

/// The first comment of each. Only GraphQL knows, and if that fails none counts as resolved.
std::set<std::string> GitHub::resolved_threads(std::int64_t number) {
    const Json data = rest_.graphql(
        "query($owner: String!, $name: String!, $number: Int!) {"
        " repository(owner: $owner, name: $name) { pullRequest(number: $number) {"
        " reviewThreads(last: 100) { nodes {"
        " isResolved comments(first: 1) { nodes { databaseId } } } } } } }",
        about(number));
    std::set<std::string> ids;
    const Json& pull = member(member(data, "repository"), "pullRequest");
    for (const Json& thread : member(member(pull, "reviewThreads"), "nodes")) {
        for (const Json& first : member(member(thread, "comments"), "nodes")) {
            if (member(thread, "isResolved") == true) {
                ids.insert(member(first, "databaseId").dump());
            }
        }
    }
    return ids;
}

std::vector<Post> GitHub::reviews(std::int64_t number,
                                  const std::function<bool(const std::string&)>& is_new) {
    std::vector<Post> posts;
    // A comment is dated when it was drafted, which may be long before its review is submitted.
    std::map<std::string, std::optional<Time>> submitted;
    for (const Json& json : rest_.all(fmt::format("/pulls/{}/reviews", number))) {
        auto& at = submitted["r" + member(json, "id").dump()];
        if (auto review = review_in(json)) {
            at = posts.emplace_back(std::move(*review)).at;
        }
    }
    std::optional<std::set<std::string>> resolved;
    for (const Json& json : rest_.all(fmt::format("/pulls/{}/comments", number))) {
        Post post = post_in(json, Post::Kind::line, "l");
        post.path = text_at(json, "path");
        post.line = count_at(json, count_at(json, "line") > 0 ? "line" : "original_line");
        post.review = "r" + member(json, "pull_request_review_id").dump();
        post.reply_to =
            member(json, count_at(json, "in_reply_to_id") > 0 ? "in_reply_to_id" : "id").dump();
        const auto when = submitted.try_emplace(post.review, post.at).first->second;
        if (!when) {
            continue;
        }
        post.at = std::max(post.at, *when);
        if (is_new(post.id)) {
            if (!resolved) {
                resolved = resolved_threads(number);
            }
            post.is_settled = resolved->contains(post.reply_to);
        }
        posts.push_back(std::move(post));
    }
    return posts;
}

void GitHub::comment(std::int64_t number, const std::string& text, const std::string& reply_to) {
    const Json body{{"body", text}};
    const std::string in_thread =
        fmt::format("/pulls/{}/comments/{}/replies", number, url_escape(reply_to));
    // The comment to reply to may have been deleted.
    if (reply_to.empty() || !rest_.request("POST", in_thread, body).ok()) {
        rest_.require(rest_.request("POST", fmt::format("/issues/{}/comments", number), body));
    }
    std::this_thread::sleep_for(pause_after_comment());
}

}  // namespace pastor::connectors
