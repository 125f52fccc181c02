#pragma once

#include "connectors/forge/forge.hpp"
#include "core/forge/poll.hpp"

namespace pastor::connectors {

/// What only git can tell of a pull request.
struct PullHistory {
    /// The tip of its branch. An API may lag behind a push.
    std::string head;
    bool has_conflict = false;
    /// If `wants_commits` asked for them; or why they cannot be had.
    std::optional<PullCommits> commits = {};
    std::string bundle = {};
    std::optional<std::string> no_commits = {};
    /// Why it may have a conflict all the same.
    std::optional<std::string> doubt = {};
};

using ReadHistory = std::function<PullHistory(
    const Pull& pull, const std::function<bool(const PullHistory&)>& wants_commits)>;

/// Looks at each thread that is due or has changed, and prints the lines of the `poll` step.
void poll_forge(Forge& forge, const ReadHistory& read_history, const PollRequest& request,
                const std::function<void(const Json&)>& print);

}  // namespace pastor::connectors
