#include "core/api/task_review.hpp"

#include "core/api/fields.hpp"

namespace pastor::api {

PASTOR_API(TaskOffers, stop, retry, send, resume, spent, sandbox, trust, discard, branch, untracked,
           pull, pull_title, pull_to, follow)
PASTOR_API(PromptRow, round, text, is_cut)
PASTOR_API(ChainStep, id, title, state, after, from)
PASTOR_API_EXTENDS(TaskReviewRow, TaskDescription, offers, requests, prompts, chain, chain_is_cut,
                   file_count)
PASTOR_API(TaskReview, id, takes_bundle)

}  // namespace pastor::api
