#pragma once

#include <deque>
#include <set>

#include "connectors/forge/forge.hpp"
#include "tests/simulation/dice.hpp"

namespace pastor::simulation {

constexpr std::int64_t kTheIssue = 1;
/// Nothing takes longer than this to show on the forge, CI's result included.
constexpr Seconds kLongestLag{300};

/// What really is on the forge, whether or not it shows yet: one issue, pull requests, and their
/// commits. Nothing is reopened, edited or deleted.
class ModelRepo {
public:
    enum class Author { writer, stranger, bot, pastor };

    struct Said {
        connectors::Post post;
        Author by;
        Time shows_at;

        /// In the text of each that is not pastor's.
        std::string tag() const { return "(note " + post.id + ")"; }
        bool is_mention() const { return post.text.starts_with("@pastor"); }
        bool is_review() const { return post.kind != connectors::Post::Kind::conversation; }
    };

    struct Push {
        std::string commit;
        bool is_by_person;
        Time at;
        Time shows_at;
        Time ci_ends_at;
    };

    struct Page {
        bool is_pull() const { return number != kTheIssue; }
        bool is_open() const { return !closed_at; }
        const std::string& head() const { return pushes.back().commit; }

        std::int64_t number;
        /// For a pull request: its branch, and the marker of the push that opened it.
        std::string branch = {};
        std::string marker = {};
        std::vector<Push> pushes = {};
        std::vector<Said> posts = {};
        std::optional<Time> labelled_at = {};
        std::optional<Time> closed_at = {};
        bool is_merged = false;
    };

    explicit ModelRepo(Dice& dice);

    Page& page(std::int64_t number) { return pages.at(number - 1); }
    const Page& issue() const { return pages.front(); }

    /// Whether it passes CI is a matter of luck.
    std::string commit(const Strings& parents);
    bool holds(const std::string& tip, const std::string& commit) const {
        return ancestors_.at(tip).contains(commit);
    }
    bool is_red(const std::string& commit) const { return red_.contains(commit); }
    /// Each commit of the base conflicts with whatever lacks it.
    bool conflicts(const std::string& commit) const { return !holds(commit, base.back()); }
    std::string fork_of(const std::string& commit) const;

    void push(Page& pull, const std::string& commit, bool is_by_person);
    /// The bot, if there is one, answers at once.
    void post(Page& page, Author by, connectors::Post post);

    std::deque<Page> pages{{kTheIssue}};
    /// The base's commits, the oldest first; and the tips of the branches with no pull request.
    Strings base;
    Strings set_aside;
    /// One check then fails on every commit, the base's too.
    const bool is_base_broken;

private:
    Dice& dice_;
    const bool stays_red_;
    const bool has_bot_;
    std::map<std::string, std::set<std::string>> ancestors_;
    std::set<std::string> red_;
    int posts_ = 0;
};

}  // namespace pastor::simulation
