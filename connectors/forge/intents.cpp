#include "connectors/forge/intents.hpp"

#include "core/jobs/comment_text.hpp"

namespace pastor::connectors {
namespace {

bool is_name_letter(char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '-' || letter == '_';
}

bool has_word(const std::string& line, const std::string& word) {
    std::ptrdiff_t backticks = 0;
    std::size_t counted = 0;
    for (auto at = line.find(word); at != std::string::npos; at = line.find(word, at + 1)) {
        const std::string_view before = std::string_view(line).substr(0, at);
        backticks += std::count(before.begin() + std::exchange(counted, at), before.end(), '`');
        const char next = line[at + word.size()];
        if ((at == 0 || (!is_name_letter(before.back()) && before.back() != '/')) &&
            !is_name_letter(next) && next != '/' && backticks % 2 == 0) {
            return true;
        }
    }
    return false;
}

/// The reviews that no longer stand: dismissed ones, and objections that their author has since
/// followed with an approval.
std::set<std::string> withdrawn_reviews(const std::vector<Post>& oldest_first) {
    std::set<std::string> withdrawn;
    std::map<std::string, Strings> objections;
    for (const Post& post : oldest_first) {
        if (post.kind != Post::Kind::line && post.is_settled) {
            withdrawn.insert(post.id);
        } else if (post.kind == Post::Kind::change_request) {
            objections[post.author].push_back(post.id);
        } else if (post.kind == Post::Kind::approval) {
            withdrawn.insert(objections[post.author].begin(), objections[post.author].end());
        }
    }
    return withdrawn;
}

/// If a writer has written it.
Comment::Kind intent_of(const Post& post, const std::string& mention) {
    if (mentions(post.text, mention)) {
        return Comment::Kind::mention;
    }
    if (trim(post.text).empty()) {
        return Comment::Kind::ignored;
    }
    return post.kind == Post::Kind::conversation || post.kind == Post::Kind::approval
               ? Comment::Kind::remark
               : Comment::Kind::feedback;
}

}  // namespace

bool mentions(std::string_view text, const std::string& mention) {
    bool is_in_code = false;
    for (const std::string& line : split(lower(text), '\n')) {
        if (trim(line).starts_with("```") || trim(line).starts_with("~~~")) {
            is_in_code = !is_in_code;
        } else if (!is_in_code && !mention.empty() && !trim(line).starts_with('>') &&
                   has_word(line, lower(mention))) {
            return true;
        }
    }
    return false;
}

std::vector<Comment> comments_in(std::vector<Post> posts, const WatchedThread& thread,
                                 Vetting& vetting) {
    constexpr std::size_t kMaxTextChars = 20'000;
    std::stable_sort(posts.begin(), posts.end(),
                     [](const Post& a, const Post& b) { return a.at < b.at; });
    const std::set<std::string> withdrawn = withdrawn_reviews(posts);
    std::vector<Comment> comments;
    for (const Post& post : posts) {
        if (thread.seen.contains(post.id)) {
            continue;
        }
        // With a personal token, pastor's own comments are by a writer.
        if (auto marker = marker_in(post.text)) {
            comments.push_back({post.id, Comment::Kind::pastors, post.at, "", std::move(*marker)});
            continue;
        }
        const bool stands =
            !post.is_settled && !withdrawn.contains(post.id) && !withdrawn.contains(post.review);
        const auto kind =
            stands && !post.is_by_bot ? intent_of(post, thread.mention) : Comment::Kind::ignored;
        const Access access =
            kind == Comment::Kind::ignored ? Access::none : vetting.access_of(post.author);
        if (access == Access::write) {
            comments.push_back({post.id, kind, post.at, post.author, clip(post.text, kMaxTextChars),
                                post.path, post.line, post.reply_to});
        } else if (access == Access::none) {
            comments.push_back({post.id, Comment::Kind::ignored, post.at});
        }
    }
    return comments;
}

}  // namespace pastor::connectors
