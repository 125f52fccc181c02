#include "tests/simulation/model_repo.hpp"

#include <fmt/core.h>

#include "core/forge/poll.hpp"

namespace pastor::simulation {

ModelRepo::ModelRepo(Dice& dice)
    : is_base_broken(dice.one_in(4)),
      dice_(dice),
      stays_red_(dice.one_in(5)),
      has_bot_(dice.one_in(3)) {
    base.push_back(commit({}));
}

std::string ModelRepo::commit(const Strings& parents) {
    std::string id = fmt::format("{:06}{:034}", ancestors_.size() + 1, 0);
    std::set<std::string>& own = ancestors_[id] = {id};
    for (const std::string& parent : parents) {
        own.insert(ancestors_.at(parent).begin(), ancestors_.at(parent).end());
    }
    if (stays_red_ || dice_.one_in(3)) {
        red_.insert(id);
    }
    return id;
}

std::string ModelRepo::fork_of(const std::string& commit) const {
    return *std::find_if(base.rbegin(), base.rend(),
                         [&](const std::string& one) { return holds(commit, one); });
}

void ModelRepo::push(Page& pull, const std::string& commit, bool is_by_person) {
    const bool is_late = !pull.pushes.empty() && dice_.strikes("forge: pushes that showed late", 3);
    const Time shows_at = is_late ? dice_.within(kLongestLag) : dice_.now;
    pull.pushes.push_back({commit, is_by_person, dice_.now, shows_at, dice_.within(Seconds(90))});
}

void ModelRepo::post(Page& page, Author by, connectors::Post post) {
    // Longer lags are beyond what pastor promises: it waits only so long for a comment of its own,
    // and what it did not open may be read only if it seems to have changed.
    constexpr Seconds kOwnLag{90};
    const Seconds lag = by == Author::pastor  ? kOwnLag
                        : page.marker.empty() ? kForgeLag
                                              : kLongestLag;
    post.id = std::to_string(++posts_);
    post.thread = page.number;
    post.at = dice_.now;
    // pastor has a writer's token, and the bot may write too.
    post.author = by == Author::stranger ? "stranger" : by == Author::bot ? "bot" : "writer";
    post.is_by_bot = by == Author::bot;
    const bool is_late = dice_.strikes("forge: comments that showed late", 3);
    Said said{std::move(post), by, is_late ? dice_.within(lag) : dice_.now};
    if (by != Author::pastor) {
        said.post.text += " " + said.tag();
    }
    page.posts.push_back(std::move(said));
    if (has_bot_ && by != Author::bot) {
        this->post(page, Author::bot, {.text = "@pastor thank you"});
    }
}

}  // namespace pastor::simulation
