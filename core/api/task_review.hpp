#pragma once

#include "core/api/oversight.hpp"
#include "core/api/task_queries.hpp"

// All that a task's page shows.
namespace pastor::api {

/// What a person can do with a task now, with what each form needs.
struct TaskOffers {
    bool stop = false;
    bool retry = false;
    bool send = false;
    bool resume = false;
    /// The keys of `limits` that it has reached, for which `resume` needs a new value.
    Strings spent = {};
    bool sandbox = false;
    /// The machines on which trusting its repo would let it run.
    Strings trust = {};
    bool discard = false;
    bool branch = false;
    /// It has more files that nobody added to git than `keep` takes unasked.
    bool untracked = false;
    bool pull = false;
    std::string pull_title = {};
    /// Nothing if the head cannot tell which repository.
    std::optional<std::string> pull_to = {};
    bool follow = false;
};
PASTOR_JSON(TaskOffers);

struct PromptRow {
    int round = 0;
    std::string text = {};
    bool is_cut = false;
};
PASTOR_JSON(PromptRow);

struct ChainStep {
    TaskId id = 0;
    std::string title = {};
    Name<State> state = {};
    std::vector<TaskId> after = {};
    std::optional<TaskId> from = {};
};
PASTOR_JSON(ChainStep);

struct TaskReviewRow : TaskDescription {
    TaskOffers offers = {};
    /// All that wait for a person.
    std::vector<OpenApproval> requests = {};
    /// Those above `round` are queued.
    std::vector<PromptRow> prompts = {};
    /// The tasks that it is linked to, and itself, by id. Empty if it stands alone.
    std::vector<ChainStep> chain = {};
    bool chain_is_cut = false;
    std::int64_t file_count = 0;
};
PASTOR_JSON(TaskReviewRow);

/// It leaves the task unread.
struct TaskReview {
    static constexpr const char* kName = "task.review";
    static constexpr std::array kRequired{"id"};
    using Reply = TaskReviewRow;
    TaskId id = 0;
    /// As for `TaskKeep`.
    bool takes_bundle = false;
};
PASTOR_JSON(TaskReview);

}  // namespace pastor::api
