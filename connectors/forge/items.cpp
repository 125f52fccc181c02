#include "connectors/forge/items.hpp"

#include <span>

#include "core/base/json.hpp"
#include "core/jobs/comment_text.hpp"

namespace pastor::connectors {

ItemMaker::ItemMaker(Forge& forge, Vetting& vetting, const Json& input)
    : forge_(forge),
      vetting_(vetting),
      label_(text_at(member(input, "config"), "label")),
      each_head_(member(member(input, "config"), "each_head") == true),
      vets_(member(input, "vet_authors") != false),
      with_comments_(member(input, "with_comments") == true) {}

std::string ItemMaker::key_of(const Issue& issue) const {
    return each_head_ ? fmt::format("{}@{:.12}", issue.number, issue.head_commit)
                      : std::to_string(issue.number);
}

Json ItemMaker::item_of(const Issue& issue, bool older, std::optional<Time> asked_at) {
    Json item{{"type", "item"},         {"key", key_of(issue)},  {"number", issue.number},
              {"title", issue.title},   {"body", issue.body},    {"url", issue.url},
              {"author", issue.author}, {"labels", issue.labels}};
    ItemFacts facts;
    if (issue.is_pull) {
        item.update({{"head_sha", issue.head_commit},
                     {"base", issue.base_branch},
                     {"ref", forge_.ref_of_pull(issue.number)}});
    }
    if (each_head_) {
        facts.replaces = fmt::format("{}@", issue.number);
    }
    facts.older = older;
    facts.rank = issue.number;
    facts.stranger = "its author's access has not been checked";
    if (vets_ && !older) {
        vetting_.judge(issue, label_, asked_at, facts);
    }
    if (with_comments_ && !older) {
        facts.comments = comments_on(issue, asked_at);
    }
    item["pastor"] = facts;
    return item;
}

std::vector<ItemComment> ItemMaker::comments_on(const Issue& issue, std::optional<Time> asked_at) {
    // So that the item fits in a line of the protocol, and in a prompt.
    constexpr std::size_t kMostComments = 50;
    constexpr std::size_t kMaxCommentChars = 10'000;
    std::vector<Post> posts =
        issue.may_have_comments ? forge_.conversation(issue.number) : std::vector<Post>{};
    std::erase_if(posts, [](const Post& post) { return marker_in(post.text).has_value(); });
    const auto vouched_at =
        asked_at || posts.empty() ? asked_at : vetting_.labelled_at(issue, label_);
    std::vector<ItemComment> comments;
    const std::size_t first = posts.size() - std::min(posts.size(), kMostComments);
    if (first > 0) {
        comments.push_back(
            {"pastor", fmt::format("{} earlier comments are left out.", first), false});
    }
    for (const Post& post : std::span(posts).subspan(first)) {
        comments.push_back({post.author, clip(post.text, kMaxCommentChars),
                            post.is_by_bot || vetting_.access_of(post.author) != Access::write,
                            vouched_at > std::max(post.at, post.edited_at)});
    }
    return comments;
}

}  // namespace pastor::connectors
