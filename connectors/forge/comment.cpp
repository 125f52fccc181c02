#include "connectors/forge/comment.hpp"

#include "connectors/post_once.hpp"
#include "connectors/steps.hpp"
#include "core/base/redact.hpp"
#include "core/jobs/item_origin.hpp"

namespace pastor::connectors {

std::string without_token(const Forge& forge, std::string_view text) {
    return Redactor(StringMap{{"GH_TOKEN", forge.token()}})(text);
}

bool is_posted(Forge& forge, const NewComment& comment) {
    const auto is_among = [&](const std::vector<Post>& posts) {
        return std::any_of(posts.begin(), posts.end(), [&](const Post& post) {
            return post.text.find(comment.marker) != std::string::npos;
        });
    };
    return is_among(forge.conversation(comment.number)) ||
           (!comment.reply_to.empty() &&
            is_among(forge.reviews(comment.number, [](const std::string&) { return false; })));
}

void comment_once(Forge& forge, const NewComment& comment, bool forced) {
    if (!is_posted(forge, comment)) {
        post_once(comment.marker, forced, [&] {
            forge.comment(comment.number,
                          without_token(forge, comment.text) + "\n" + comment.marker,
                          comment.reply_to);
        });
    }
}

/// A job's own comment names its repo by the job's `config`.
void forge_comment(const Json& input) {
    const auto forge =
        open_forge(input.contains("repo") ? input["repo"].get<ForgeRepo>()
                                          : forge_repo_in(json_line(input.at("config"))));
    const auto number = input.at("item").at("number").get<std::int64_t>();
    const bool closes = member(input, "closes") == true;
    if (closes && !forge->issue(number).value_or(Issue{.is_open = false}).is_open) {
        return;
    }
    comment_once(
        *forge,
        {number, text_at(input, "body"), text_at(input, "marker"), text_at(input, "reply_to")},
        member(input, "forced") == true);
    if (closes) {
        forge->close_issue(number);
    }
}

}  // namespace pastor::connectors
