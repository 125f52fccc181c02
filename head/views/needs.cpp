#include "head/views/needs.hpp"

#include "core/tasks/summary.hpp"

namespace pastor {

using api::NeedRow;

namespace {

constexpr std::size_t kLastOutputInNeed = 300;

bool left_work_undone(const api::TaskRow& task) {
    return task.summary && is_incomplete(task.summary->outcome.text);
}

NeedRow bare_need_of(const api::TaskRow& task) {
    const std::string name = task_name(task.id);
    const std::string error = task.error.value_or("");
    const auto of = [&](const std::string& kind, const std::string& text, const char* verb) {
        return NeedRow{kind, name, text, fmt::format("pastor task {} {}", verb, name), task.id};
    };
    if (const auto& cause = task.blocked_on) {
        if (*cause == Block::approval && task.approval) {
            Approval approval;
            approval.asked.tool = task.approval->tool;
            approval.asked.detail = task.approval->detail;
            return {cause->text, name, describe(approval), "pastor approvals", task.id};
        }
        if (*cause == Block::input) {
            return of(cause->text, task.title, "attach");
        }
        return of(cause->text, error, *cause == Block::question ? "send" : "describe");
    }
    if (!task.finished_at) {
        return of("silent", task.caveat.value_or(""), "read");
    }
    if (!error.empty()) {
        return of(task.state.text, error, "describe");
    }
    if (task.proof && !task.proof->findings.empty()) {
        return of(task.state.text, join(task.proof->findings, "; "), "describe");
    }
    std::string_view said;
    if (task.summary && task.summary->source != Summary::Source::pane) {
        said = first_line(task.summary->text);
    } else if (task.workspace) {
        said = trim(last_lines(trim(task.workspace->stat), 1));
    }
    return of(left_work_undone(task) ? "partial" : task.state.text, clip(said, 200), "describe");
}

NeedRow need_of_outbox(const api::EventRow& event, const std::string& why) {
    return {"outbox", event.task ? task_name(event.task->id) : event.job.value_or(""),
            why.empty() ? "something awaits your review" : why, "pastor outbox list",
            event.task ? std::optional(event.task->id) : std::nullopt};
}

}  // namespace

NeedRow about(NeedRow need, const std::string& title, const std::optional<std::string>& repo) {
    need.title = title;
    if (repo) {
        need.repo = *repo;
    }
    return need;
}

NeedRow need_of_task(const api::TaskRow& task) {
    NeedRow need = about(bare_need_of(task), task.title, task.spec.repo);
    if (task.finished_at && task.error && task.summary &&
        task.summary->source == Summary::Source::pane) {
        need.last_output =
            std::string(last_chars(last_lines(trim(task.summary->text), 3), kLastOutputInNeed));
    }
    return need;
}

NeedRow need_of_machine(const std::string& name, const std::string& error) {
    return {"machine", name, error, "pastor doctor --machine " + name};
}

NeedRow need_of_pool(const std::string& name, const std::string& error) {
    return {"pool", name, error, "pastor pool list"};
}

NeedRow need_of_change(TaskId id, const std::string& error) {
    return {"not kept", task_name(id), error, "pastor task describe " + task_name(id), id};
}

NeedRow need_of_account(const std::string& name, const std::string& why) {
    return {"login", name, why, "pastor account release " + shell_quote(name)};
}

NeedRow need_of_job(const std::string& name, const std::string& error) {
    return {"job", name, error, "pastor job describe " + name};
}

NeedRow need_of_thread(std::optional<TaskId> task, const std::string& url, const std::string& why) {
    return {"follow", task ? task_name(*task) : url, task ? fmt::format("{}: {}", url, why) : why,
            task ? "pastor task describe " + task_name(*task) : "pastor job list", task};
}

std::optional<NeedRow> need_in(const api::EventRow& event, bool all) {
    const auto error = [&] { return event.detail.get<api::ErrorDetail>().error.value_or(""); };
    switch (from_name<EventType>(event.type.text).value()) {
        case EventType::task_blocked:
        case EventType::task_failed:
        case EventType::task_stale:
        case EventType::task_silent:
            return need_of_task(event.task.value());
        case EventType::task_done:
            if (const api::TaskRow& task = event.task.value();
                all || left_work_undone(task) ||
                (task.workspace && task.workspace->state == Workspace::State::changed)) {
                return need_of_task(task);
            }
            break;
        case EventType::task_not_kept:
            return about(need_of_change(event.task.value().id, error()), event.task->title,
                         event.task->spec.repo);
        case EventType::machine_lost:
            return need_of_machine(text_at(event.machine, "name"), text_at(event.machine, "error"));
        case EventType::account_held:
            if (const auto hold = event.detail.get<api::HoldDetail>();
                hold.cause != Hold::Cause::limit) {
                return need_of_account(hold.account, hold.why);
            }
            break;
        case EventType::job_failed:
        case EventType::connector_finish_failed:
            return need_of_job(event.job.value_or(""), error());
        case EventType::pool_failed:
            return need_of_pool(event.detail.get<api::PoolDetail>().pool, error());
        case EventType::outbox_review:
            return need_of_outbox(event, event.detail.get<api::ReviewDetail>().why.value_or(""));
        case EventType::outbox_failed:
            return need_of_outbox(event, error());
        case EventType::follow_stalled:
            return need_of_thread(event.task ? std::optional(event.task->id) : std::nullopt,
                                  text_at(event.detail, "url"), error());
        case EventType::pull_opened:
        case EventType::pull_merged:
        case EventType::pull_closed:
        case EventType::task_queued:
        case EventType::task_running:
        case EventType::task_waiting:
        case EventType::task_closed:
        case EventType::task_input:
        case EventType::task_trusted:
        case EventType::task_approved:
        case EventType::task_refused:
        case EventType::task_kept:
        case EventType::task_discarded:
        case EventType::machine_connected:
        case EventType::pool_created:
        case EventType::pool_destroyed:
        case EventType::each_finished:
            break;
    }
    return std::nullopt;
}

}  // namespace pastor
