#pragma once

#include <set>

#include "core/forge/states.hpp"
#include "core/protocol/change.hpp"
#include "core/tasks/destination.hpp"

// What the head asks a forge's `poll` step, and what that answers. A thread is an issue or a pull
// request. The step keeps no state, and says each time all that the head has not dealt with.
namespace pastor {

/// An update may become visible a little after the time that it carries.
constexpr Seconds kForgeLag{120};

/// Only a writer's comment has any text, so no stranger's reaches the head this way.
struct Comment {
    /// A `remark` is said in the conversation, and `feedback` in a review.
    enum class Kind { ignored, pastors, remark, feedback, mention };

    /// Unique within its thread.
    std::string id;
    Kind kind = Kind::ignored;
    Time at = {};
    std::string author = {};
    /// For one of pastor's own, its marker.
    std::string text = {};
    /// For one on a line: where, and the comment that a reply has to name.
    std::string path = {};
    std::int64_t line = 0;
    std::string reply_to = {};
    /// It was made on the issue, and has been passed on to the pull request.
    bool is_from_issue = false;
};
constexpr auto names(Comment::Kind) {
    return std::array{"ignored", "pastors", "remark", "feedback", "mention"};
}
PASTOR_JSON(Comment);

struct CiFailure {
    std::string name;
    /// The part of its log that matters. It is a stranger's text.
    std::string log = {};
    bool fails_on_base = false;
    /// In place of a log: an earlier check that has the same errors.
    std::string same_as = {};
};
PASTOR_JSON(CiFailure);

/// A pull request's commits, for a workspace to start from. A bundle comes with them.
struct PullCommits {
    /// From where it left its base, to its latest commit.
    Change change;
    /// The same with the base merged in, if that conflicts.
    std::optional<Change> merge = {};
};
PASTOR_JSON(PullCommits);

struct PullReport {
    std::string branch = {};
    std::string base_branch = {};
    std::string head = {};
    /// Such as `refs/pull/7/head`.
    std::string ref = {};
    bool is_draft = false;
    bool is_from_fork = false;
    /// This head or another has opened it.
    bool is_pastors = false;
    /// For one that is merged: whether the forge has closed the issues that it names.
    bool closes_issues = true;
    /// `pending` for as long as any check is, though another has failed.
    CiState ci = CiState::unknown;
    std::vector<CiFailure> failures = {};
    /// One of those is still running on the base.
    bool awaits_base = false;
    bool has_conflict = false;
    /// Unless the head has them; or why they cannot be had.
    std::optional<PullCommits> commits = {};
    std::optional<std::string> no_commits = {};
};
PASTOR_JSON(PullReport);

struct ThreadReport {
    std::int64_t number = 0;
    std::string url = {};
    ThreadState state = ThreadState::open;
    /// By the forge's clock: when the look began, or ended if it found it closed.
    Time at = {};
    /// All that are not among the `seen`, the oldest first.
    std::vector<Comment> comments = {};
    std::optional<PullReport> pull = {};
    /// With a mention: a line of the connector protocol, in case it has to start a task.
    std::string item = {};
};
PASTOR_JSON(ThreadReport);

/// A thread that is read if it has changed since `looked_at`, or in any case if it `is_due`.
struct WatchedThread {
    std::int64_t number = 0;
    /// It is a task's own pull request, so its reviews, CI and commits matter too.
    bool is_own_pull = false;
    Time looked_at = {};
    bool is_due = false;
    std::string mention = {};
    std::set<std::string> seen = {};
    std::vector<Trigger> on = {};
    /// A comment is waiting for a round.
    bool is_asked = false;
    /// Its latest commit, as far as the head knows.
    std::string known_head = {};
    /// The commit that a round could start from with no new bundle.
    std::string known_tip = {};
    /// A conflict would start a round, which needs the base as it is now.
    bool may_merge = false;
};
PASTOR_JSON(WatchedThread);

/// How far the polls of one repo have come, by the forge's clock.
struct PollCursor {
    /// The latest update that was seen. It stands still while nothing happens, so that the same
    /// request is made again, and costs nothing.
    Time updated = {};
    Time polled_at = {};
};
PASTOR_JSON(PollCursor);

struct PollRequest {
    ForgeRepo repo;
    PollCursor cursor = {};
    std::vector<WatchedThread> threads = {};
    /// To look for in every other thread; or empty.
    std::string mention = {};
    /// With `mention`: as for the job's listing, a line of JSON.
    std::string listing = {};
};
PASTOR_JSON(PollRequest);

}  // namespace pastor
