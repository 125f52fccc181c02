#include "core/forge/thread.hpp"

#include "core/base/json.hpp"

namespace pastor {

// These names are the stored format: add to them, but never rename one.
PASTOR_JSON_FIELDS(OwnPull, branch, base_branch, is_draft, head, head_since, built_on, ci,
                   fails_on_base, has_conflict, ended_base, stands_back, tried_checks,
                   has_tried_merge, commits, warnings, set_aside)
PASTOR_JSON_FIELDS(OwedReply, subject, head, reply_to, is_also_for_issue)
PASTOR_JSON_FIELDS(PostedQuestion, round, marker, posted_at)
PASTOR_JSON_SET_FIELDS(Thread, repo, number, url, task, job, state, pull, comment, mention, follow,
                       has_own_settings, since, looked_at, waiting, seen, question, rounds, owed,
                       failed_round, need, told, ended, frees_workspace, awaits_close,
                       ignores_close, refused)

void OwnPull::move_to(std::string commit, Time now) {
    head = std::move(commit);
    head_since = now;
    tried_checks.clear();
    has_tried_merge = false;
    commits.reset();
}

bool Thread::is_request(const Comment& said) const {
    return said.kind == Comment::Kind::mention ||
           (said.kind == Comment::Kind::feedback && follows(Trigger::reviews));
}

bool Thread::has_request() const {
    return std::any_of(waiting.begin(), waiting.end(),
                       [&](const Comment& said) { return is_request(said); });
}

bool Thread::is_mentioned() const {
    return std::any_of(waiting.begin(), waiting.end(),
                       [](const Comment& said) { return said.kind == Comment::Kind::mention; });
}

bool Thread::is_quiet(Time now) const {
    return follow.delay == Seconds(0) ||
           std::all_of(waiting.begin(), waiting.end(),
                       [&](const Comment& said) { return said.at + follow.delay <= now; });
}

std::vector<Comment> Thread::take_comments() {
    for (const Comment& said : waiting) {
        seen.insert(said.id);
    }
    refused.clear();
    return std::exchange(waiting, {});
}

}  // namespace pastor
