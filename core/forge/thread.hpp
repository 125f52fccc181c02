#pragma once

#include "core/forge/poll.hpp"
#include "core/jobs/item_origin.hpp"

namespace pastor {

/// What the head knows of a pull request that a task pushes to.
struct OwnPull {
    std::string branch = {};
    std::string base_branch = {};
    bool is_draft = false;
    /// Its latest commit, and since when the head has known that. Empty before the first look.
    std::string head = {};
    Time head_since = {};
    /// What its branch held when the task last pushed, or started from it.
    std::string built_on = {};
    CiState ci = CiState::unknown;
    /// The failed checks that fail on the base too.
    Strings fails_on_base = {};
    bool has_conflict = false;
    /// The branch of a pull request that this one was on top of, and that is no longer open.
    std::string ended_base = {};
    /// A person has pushed, so only a mention starts a round.
    bool stands_back = false;
    /// What `head` has had a round for.
    std::set<std::string> tried_checks = {};
    bool has_tried_merge = false;
    /// Their bundle is the task's `Piece::pull`.
    std::optional<PullCommits> commits = {};
    /// From the last push.
    Strings warnings = {};
    std::optional<std::string> set_aside = {};

    /// Takes a new `head`, and forgets what was tried on the one before.
    void move_to(std::string commit, Time now);
};
PASTOR_JSON(OwnPull);

/// A round that a pull request asked for, and whose result has yet to be posted there.
struct OwedReply {
    /// Such as "a conflict and 2 comments".
    std::string subject;
    /// The pull request's latest commit when the round began.
    std::string head;
    /// If all of the comments were on one line: the comment to reply to.
    std::string reply_to = {};
    bool is_also_for_issue = false;
};
PASTOR_JSON(OwedReply);

/// An agent's question, once it is in the outbox.
struct PostedQuestion {
    int round = 0;
    std::string marker;
    /// Once it has been seen on the forge. A writer's comment from then on answers it.
    std::optional<Time> posted_at = {};
};
PASTOR_JSON(PostedQuestion);

/// An issue or a pull request that belongs to a task: the item that it was made from, or the pull
/// request that it pushes to.
struct Thread {
    ForgeRepo repo;
    std::int64_t number = 0;
    std::string url = {};
    /// Zero while a mention waits to start one.
    TaskId task = 0;
    std::optional<std::string> job = {};
    ThreadState state = ThreadState::open;
    /// Nothing for an item.
    std::optional<OwnPull> pull = {};

    // Its job's settings, as they were last seen.
    Commenting comment = Commenting::automatic;
    std::string mention = kDefaultMention;
    FollowSettings follow = {};
    /// A person has set `follow`, so the job no longer does.
    bool has_own_settings = false;

    /// What was said in the conversation before this is history.
    Time since = {};
    Time looked_at = {};
    /// Each comment is in one of these. It moves to `seen` in the transaction that acts on it.
    std::vector<Comment> waiting = {};
    std::set<std::string> seen = {};
    /// Those of `waiting` for which its task could have no round, as a person has been told.
    std::set<std::string> refused = {};
    std::optional<PostedQuestion> question = {};

    /// How many rounds it has started.
    int rounds = 0;
    std::optional<OwedReply> owed = {};
    /// The task's round in which the last of them fell short.
    int failed_round = 0;
    /// Why it needs a person, and the keys of all such reasons that have been told.
    std::optional<std::string> need = {};
    std::set<std::string> told = {};
    /// Why it starts no more rounds.
    std::optional<std::string> ended = {};
    bool frees_workspace = false;
    /// For an item: whether its closing would end anything.
    bool awaits_close = false;
    /// It may have been closed when it was taken.
    bool ignores_close = false;

    bool is_open() const { return state == ThreadState::open; }
    bool is_followed() const { return !follow.on.empty() && !ended; }
    bool follows(Trigger trigger) const { return !ended && contains(follow.on, trigger); }
    /// Whether a round is to be started for that comment, and not only told of it.
    bool is_request(const Comment& said) const;
    bool has_request() const;
    bool is_mentioned() const;
    /// Whether the writers have said all that they are going to. `now` is the forge's.
    bool is_quiet(Time now) const;
    /// Moves those that are waiting to `seen`.
    std::vector<Comment> take_comments();
    /// Whether polls ask about it by number. They find any other by a mention.
    bool is_watched() const {
        return is_open() && (pull || awaits_close || question || (has_request() && !ended));
    }
};
PASTOR_JSON(Thread);

}  // namespace pastor
