#include "tests/simulation/people.hpp"

namespace pastor::simulation {
namespace {

using Author = ModelRepo::Author;
using PostKind = connectors::Post::Kind;

bool ends_in_question(const ModelRepo::Page& page) {
    const auto last = std::find_if(page.posts.rbegin(), page.posts.rend(), [](const auto& said) {
        return said.by == Author::writer || said.by == Author::pastor;
    });
    return last != page.posts.rend() && last->post.text.find("has a question") != std::string::npos;
}

void someone_writes(Dice& dice, ModelRepo& repo, ModelRepo::Page& page) {
    connectors::Post post{.text = dice.one_in(2) ? "@pastor do more" : "Hm"};
    if (page.is_pull() && dice.one_in(3)) {
        post.kind = PostKind::change_request;
    } else if (page.is_pull() && dice.one_in(2)) {
        post.kind = PostKind::line;
        post.path = "a.py";
        post.reply_to = "7";
    }
    repo.post(page, dice.one_in(3) ? Author::stranger : Author::writer, std::move(post));
}

void close_page(Dice& dice, ModelRepo::Page& page) {
    page.closed_at = page.closed_at.value_or(dice.now);
}

}  // namespace

void someone_begins(Dice& dice, ModelRepo& repo) {
    const std::size_t choice = dice.below(5);
    if (choice < 3) {
        repo.page(kTheIssue).labelled_at = dice.now;
    } else if (choice == 3) {
        close_page(dice, repo.page(kTheIssue));
        repo.pages.push_back({kTheIssue + 1, "feature"});
        repo.push(repo.pages.back(), repo.commit({repo.base.back()}), true);
    }
}

void someone_acts(Dice& dice, ModelRepo& repo) {
    dice.now += Seconds(1);
    ModelRepo::Page& issue = repo.page(kTheIssue);
    ModelRepo::Page& latest = repo.pages.back();
    ModelRepo::Page& page = dice.one_in(4) || !latest.is_open() ? issue : latest;
    if (!page.is_open()) {
        return;
    }
    const std::size_t choice = dice.below(24);
    if (ends_in_question(page) && dice.one_in(2)) {
        repo.post(page, Author::writer, {.text = "The second way"});
    } else if (!issue.labelled_at && choice < 8) {
        issue.labelled_at = dice.now;
    } else if (choice < 15) {
        someone_writes(dice, repo, page);
    } else if (choice < 17) {
        repo.base.push_back(repo.commit({repo.base.back()}));
    } else if (choice < 20 && page.is_pull()) {
        repo.push(page, repo.commit({page.head()}), true);
    } else if (choice == 20 && page.is_pull()) {
        page.is_merged = true;
        close_page(dice, page);
        close_page(dice, issue);
    } else if (choice == 21 && (page.is_pull() || dice.one_in(2))) {
        close_page(dice, page);
    }
    dice.now += Seconds(1);
}

}  // namespace pastor::simulation
