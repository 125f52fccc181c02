#include "head/views/pulls.hpp"

#include "head/state/threads.hpp"

namespace pastor {

std::optional<api::PullRow> pull_view(Ledger& ledger, const Task& task) {
    const bool may_have_one = task.request->deliver || task.workspace;
    const auto thread = may_have_one ? ledger.threads().pull_of(task.id) : std::nullopt;
    if (!thread) {
        return std::nullopt;
    }
    const OwnPull& pull = thread->pull.value();
    api::PullRow row{.url = thread->url,
                     .number = thread->number,
                     .state = thread->state,
                     .draft = pull.is_draft,
                     .branch = pull.branch,
                     .base = pull.base_branch,
                     .head = pull.head,
                     .ci = pull.ci,
                     .fails_on_base = pull.fails_on_base,
                     .conflict = pull.has_conflict && thread->is_open(),
                     .ended = thread->ended,
                     .rounds = thread->rounds,
                     .follow_rounds = thread->follow.rounds,
                     .stands_back = pull.stands_back && thread->is_followed(),
                     .need = thread->need,
                     .warnings = pull.warnings};
    if (thread->is_followed() && !threads::can_go_on(task)) {
        row.ended = "its task was closed or discarded";
    }
    for (const Trigger trigger : row.ended ? std::vector<Trigger>{} : thread->follow.on) {
        row.follow.push_back(name_of(trigger));
    }
    for (const Comment& said : thread->waiting) {
        row.waiting_comments += thread->is_request(said) ? 1 : 0;
    }
    if (thread->looked_at != Time()) {
        row.looked_at = format_time(thread->looked_at);
    }
    return row;
}

}  // namespace pastor
