#include "core/jobs/event_types.hpp"

#include "core/tasks/task.hpp"

namespace pastor {

const Strings& event_types() {
    static const Strings types = [] {
        Strings all = split(
            "task.input task.silent task.trusted task.approved task.refused "
            "task.kept task.discarded task.not_kept "
            "account.held machine.connected machine.lost pool.created pool.destroyed pool.failed "
            "each.finished job.failed connector.finish_failed outbox.review outbox.failed",
            ' ');
        for (const std::string state : names(State{})) {
            if (state != name_of(State::starting)) {
                all.push_back("task." + state);
            }
        }
        return all;
    }();
    return types;
}

}  // namespace pastor
