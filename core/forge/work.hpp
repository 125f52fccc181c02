#pragma once

#include "core/forge/thread.hpp"
#include "core/tasks/round.hpp"

namespace pastor {

/// All that one more round is to deal with.
struct Work {
    std::vector<Comment> comments = {};
    std::vector<CiFailure> failures = {};
    bool merges = false;

    bool empty() const { return comments.empty() && failures.empty() && !merges; }
    RoundCause cause() const;
    /// Such as "a conflict and 2 comments".
    std::string subject() const;
};

/// The comments, as a part of a prompt.
std::string prompt_for_comments(const std::vector<Comment>& comments);

/// CI's logs are in it only `with_logs`. `has_moved` says that the workspace has others' commits.
std::string prompt_for_work(const Thread& thread, const Work& work, bool with_logs, bool has_moved);

/// For the first round on a pull request that someone else has opened.
std::string prompt_for_adoption(std::int64_t number);

}  // namespace pastor
