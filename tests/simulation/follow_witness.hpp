#pragma once

#include "core/protocol/frames.hpp"
#include "tests/simulation/model_repo.hpp"

namespace pastor::simulation {

/// Holds the following of pull requests to its promises. It learns from what is on the forge and
/// what reaches the machine, and never from the head's records. A check throws as `require` does.
class FollowWitness {
public:
    FollowWitness(const Dice& dice, const ModelRepo& repo, int most_rounds)
        : dice_(dice), repo_(repo), most_rounds_(most_rounds) {}

    /// For a start that has just been committed, on the word of a poll that began at `read_at`.
    void on_start(const frame::Start& start, Time read_at);
    /// The head has had all of a poll that began then.
    void on_polled(Time began);
    void on_event(const std::string& record);

    /// The agent has got its prompt.
    void on_heard(const frame::Start& start);
    void on_commit(TaskId task, const std::string& commit) { commits_[commit] = task; }
    /// Returns the words that its summary or its question is to have.
    std::string on_ended(const Plan& plan, Ending how);

    /// Once faults and people have stopped and nothing moves. The arguments have the latest commit
    /// of each task's workspace, and of the bundle that the head can hand out for it.
    void check_end(const std::map<TaskId, std::string>& workspaces, const Strings& bundles) const;

private:
    using Page = ModelRepo::Page;
    using Said = ModelRepo::Said;

    struct Story {
        Time started_at;
        /// Zero unless it was started on a pull request.
        std::int64_t adopted = 0;
        /// The head has had the chance to see that its issue is closed.
        bool has_lost_issue = false;
        bool awaits_answer = false;
    };
    struct Round {
        TaskId task;
        Time started_at;
        std::string words;
        std::optional<Ending> ending = {};
    };

    const Page* pull_of(TaskId task) const;
    bool is_over(TaskId task) const;
    std::vector<const Said*> said_in(const std::string& prompt) const;
    /// Of pastor's comments on that page from then on, how many have these words.
    static int posted(const Page& page, std::string_view words, Time since = {});
    bool is_told(const Page& page, std::string_view words) const;

    void check_new_task(const Plan& plan, bool is_asked);
    void check_round_on(const Page& pull, const Plan& plan, Time read_at, bool is_asked,
                        bool is_reviewed);
    bool is_excused(const Page& page, const Said& request) const;
    void check_requests(const Page& page) const;
    void check_posts(const Page& page) const;
    void check_task(TaskId task, bool has_workspace) const;

    const Dice& dice_;
    const ModelRepo& repo_;
    int most_rounds_;
    std::map<TaskId, Story> tasks_;
    /// By task and number.
    std::map<std::pair<TaskId, int>, Round> rounds_;
    Time last_start_;
    /// The comments that have been put in a prompt, and those that an agent has got.
    std::set<std::string> sent_;
    std::set<std::string> heard_;
    /// By pull request: its rounds, and when a mention or an answer last started one.
    std::map<std::int64_t, int> rounds_on_;
    std::map<std::int64_t, Time> asked_at_;
    std::set<std::string> ended_pulls_;
    std::map<std::string, TaskId> commits_;
};

}  // namespace pastor::simulation
