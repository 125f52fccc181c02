#pragma once

#include <array>

namespace pastor {

/// Every event that the head records. Hooks and programs match on the names, so none may change.
enum class EventType {
    task_queued,
    task_running,
    task_blocked,
    task_waiting,
    task_done,
    task_failed,
    task_stale,
    task_closed,
    task_input,
    task_silent,
    task_trusted,
    task_approved,
    task_refused,
    task_kept,
    task_discarded,
    task_not_kept,
    account_held,
    machine_connected,
    machine_lost,
    pool_created,
    pool_destroyed,
    pool_failed,
    each_finished,
    job_failed,
    connector_finish_failed,
    outbox_review,
    outbox_failed,
};
constexpr auto names(EventType) {
    return std::array{"task.queued",
                      "task.running",
                      "task.blocked",
                      "task.waiting",
                      "task.done",
                      "task.failed",
                      "task.stale",
                      "task.closed",
                      "task.input",
                      "task.silent",
                      "task.trusted",
                      "task.approved",
                      "task.refused",
                      "task.kept",
                      "task.discarded",
                      "task.not_kept",
                      "account.held",
                      "machine.connected",
                      "machine.lost",
                      "pool.created",
                      "pool.destroyed",
                      "pool.failed",
                      "each.finished",
                      "job.failed",
                      "connector.finish_failed",
                      "outbox.review",
                      "outbox.failed"};
}

}  // namespace pastor
