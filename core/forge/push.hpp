#pragma once

#include "core/tasks/destination.hpp"

// What the head tells a forge's `push` step about a pull request, and what that answers.
namespace pastor {

/// The issue that a pull request is for.
struct LinkedIssue {
    ForgeRepo repo;
    std::int64_t number = 0;
    std::string url;
};
PASTOR_JSON(LinkedIssue);

/// A task with no check and no review has the second, so that it passes no rule that asks for the
/// first.
constexpr const char* kStatusContext = "pastor";
constexpr const char* kUncheckedStatusContext = "pastor (no checks)";

struct CommitStatus {
    std::string context;
    bool passed = false;
    std::string description;
};
PASTOR_JSON(CommitStatus);

/// The pull request of the task that this one started from.
struct ParentPull {
    std::string branch;
    /// Where this task's own work begins.
    std::string commit;
};
PASTOR_JSON(ParentPull);

/// All of it is absent from a push that an earlier release queued.
struct PullDetails {
    /// Markdown, which takes the place of the last push's.
    std::string proof = {};
    std::optional<CommitStatus> status = {};
    std::optional<LinkedIssue> issue = {};
    std::optional<ParentPull> parent = {};
    /// For one that exists: what its branch held when the round began.
    std::string built_on = {};
    /// Where the change goes if that branch has moved. If this is empty, the push fails.
    std::string side_branch = {};
};
PASTOR_JSON(PullDetails);

struct PushedPull {
    std::int64_t number = 0;
    std::string url = {};
    std::string branch = {};
    std::string base_branch = {};
    bool is_draft = false;
    bool is_open = true;
    /// This very push opened it.
    bool is_new = false;
    /// The change went to this branch, and is not in the pull request.
    std::optional<std::string> set_aside = {};
    /// What the forge refused, such as a label.
    Strings warnings = {};
};
PASTOR_JSON(PushedPull);

/// What a job needs its token to do, besides reading. It is the input of the `check` step.
struct TokenDuties {
    ForgeRepo repo;
    bool lists = false;
    bool comments = false;
    bool pushes = false;
    bool opens_pulls = false;
    bool reads_ci = false;
};
PASTOR_JSON(TokenDuties);

}  // namespace pastor
