#pragma once

#include "head/state/following.hpp"

namespace pastor {

/// Who polls: a job, in one of its runs, or else the head.
struct Poller {
    std::shared_ptr<const Job> job = {};
    /// Whether to read every thread, and not only those that have changed or are due.
    bool is_thorough = false;
    /// The tasks whose threads a person has asked for, whoever else polls them.
    std::set<TaskId> asked_for = {};
    /// For a job that a mention can reach: the input of its listing, and how it makes a task.
    std::string listing = {};
    following::StartTask start = {};

    bool polls(Ledger& ledger, const Thread& thread) const;
    /// Those that it asks about by number.
    std::vector<Thread> threads(Ledger& ledger) const;
};

/// One poll of one repo. Each call belongs in a transaction of its own. A poll that is cut off is
/// simply made again, since the step repeats whatever the head has not dealt with.
class PollRun {
public:
    /// Those that it has anything to ask about.
    static std::vector<ForgeRepo> repos_of(Ledger& ledger, const Poller& poller);

    PollRun(Ledger& ledger, const Poller& poller, ForgeRepo repo)
        : ledger_(ledger), poller_(poller), repo_(std::move(repo)) {}

    const ForgeRepo& repo() const { return repo_; }

    PollRequest begin();

    /// `bundle` is what came before it, in hexadecimal. Returns the task that got a round.
    std::optional<TaskId> on_report(const ThreadReport& report, const std::string& bundle);
    /// These had changed, and were open at that time of the forge's.
    void on_open(const std::vector<std::int64_t>& numbers, Time at);
    void on_cursor(const PollCursor& cursor);

private:
    std::string state_key() const;
    WatchedThread watched(const Thread& thread);
    void reopen(Thread& thread, Time open_at);
    std::optional<Thread> thread_for(const ThreadReport& report);
    bool is_history(const Thread& thread, const Comment& said) const;
    bool was_left_out(const Thread& thread, const Comment& said) const;
    bool defers_start(const Thread& thread) const;
    void note_comments(Thread& thread, const ThreadReport& report) const;
    void note_commits(Thread& thread, const PullReport& report, const std::string& bundle);

    Ledger& ledger_;
    const Poller& poller_;
    ForgeRepo repo_;
    /// A mention from before this is history.
    Time first_poll_;
    /// The latest commit of each pull request, as it was known when the poll began.
    std::map<std::int64_t, std::string> heads_;
    /// The comments on each item that the step was told to leave out.
    std::map<std::int64_t, std::set<std::string>> seen_;
};

}  // namespace pastor
