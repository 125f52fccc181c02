#include "core/tasks/task.hpp"

#include "core/base/json.hpp"

namespace pastor {

// These names are the stored format: add to them, but never rename one.
PASTOR_JSON_FIELDS(Approval, asked, answer, with_model)
PASTOR_JSON_FIELDS(FanOut, first, last)
PASTOR_JSON_SET_FIELDS(Round, number, launch, queued_at, placed, instance, endpoint, seq, bytes,
                       delivered, approvals, walls, passed_over, token, agent_version, warnings,
                       silent_since, halt, cut_off, idle, opened)
PASTOR_JSON_SET_FIELDS(Task, id, job, request, title, description, started_by, retry_of, fan_out,
                       flock, priority, priority_from, standing_denies, standing_asks, setup, state,
                       block, error, machine, round, last_round, conversation, workspace, summary,
                       usage, exit_code, seen, created_at, updated_at, started_at, finished_at,
                       written_off, waits, lease)

std::optional<std::string> Task::overspent(const Limits& limits) const {
    const Usage used = counted();
    const auto reached = limits.reached_by(used);
    if (!reached) {
        return std::nullopt;
    }
    const std::string unpriced =
        fmt::format(", counting {} tokens with no known price as {}", used.unpriced_tokens,
                    format_dollars(used.unpriced_usd));
    return fmt::format(
        "it reached its {}{}; continue it with `pastor task resume {} {} N`", reached->limit,
        used.unpriced_tokens > 0 && reached->limit.starts_with("budget") ? unpriced : "",
        task_name(id), reached->flag);
}

}  // namespace pastor
