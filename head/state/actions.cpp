#include "head/state/actions.hpp"

#include "agents/adapter.hpp"
#include "core/base/json.hpp"
#include "core/tasks/input.hpp"
#include "core/tasks/lifecycle.hpp"
#include "head/state/audit.hpp"
#include "head/state/chains.hpp"
#include "head/state/later_rounds.hpp"
#include "head/state/planning.hpp"
#include "head/state/reviews.hpp"
#include "head/state/submission.hpp"

namespace pastor::actions {
namespace {

/// A terminal in line mode drops what passes 4,095 bytes.
constexpr std::size_t kMaxTypedBytes = 4000;

Error wrong_state(const char* code, const Task& task, std::string_view consequence) {
    return {code,
            "{} is {}{}, {}",
            task_name(task.id),
            name_of(task.state()),
            task.stopping() ? " and still stopping" : "",
            consequence};
}

void require_retryable(const Task& task, std::string_view verb) {
    if (task.is_helper() && task.from) {
        throw Error("not_retryable", "{} only served {}, and cannot be {}", task_name(task.id),
                    task_name(*task.from), verb);
    }
    if (const auto& visit = task.visit) {
        throw Error("not_retryable", "{} was a shell; open another with `pastor task shell {}`",
                    task_name(task.id), task_name(visit->host));
    }
    if ((task.state() != State::failed && task.state() != State::stale) || task.stopping()) {
        throw wrong_state("not_retryable", task,
                          fmt::format("and only a failed or stale task can be {}", verb));
    }
}

/// Whether its agent had finished, and what failed it was a check or its review.
bool failed_verification(const Task& task) {
    return task.state() == State::failed && !task.stopping() && !task.verification.empty() &&
           (task.round.kind == RoundKind::check ||
            (task.round.end && task.round.end->state == State::done));
}

/// Whether a round or a review of the task is under way that a person may cut short.
bool is_at_work(const Task& task) {
    return !task.finished() && (task.placed() || task.round.kind == RoundKind::check ||
                                std::holds_alternative<status::AwaitingReview>(task.status));
}

void interrupt(Ledger& ledger, const Task& task, const std::string& prompt, RoundCause cause) {
    if (task.placed() && task.placement()->interrupted_for) {
        throw Error("task_live", "{} is being interrupted already; try again in a moment",
                    task_name(task.id));
    }
    later_rounds::insert_prompt(ledger, task, prompt);
    reviews::call_off(ledger, task);
    ledger.apply(task.id, input::Interrupt{cause});
}

void require_takes_input(const Task& task) {
    if (task.is_helper() && !task.visit) {
        throw Error("task_not_live", "{} only serves {}, and takes no input", task_name(task.id),
                    task_name(task.from.value()));
    }
    if (task.stopping() || (task.finished() && task.state() != State::done &&
                            !(failed_verification(task) && task.setup->takes_feedback))) {
        throw wrong_state("task_not_live", task,
                          task.state() == State::closed || task.stopping()
                              ? "so it takes no more input"
                              : "so resume it first, with `pastor task resume`");
    }
}

void finish_by_hand(Ledger& ledger, const Task& task, EndState state,
                    const std::optional<std::string>& why = {}) {
    reviews::call_off(ledger, task);
    ledger.apply(task.id, input::Finish{state, why});
}

/// Whether what a person says is typed in, and starts no round.
bool takes_typing(const Task& task) {
    return !adapter_for(task.setup->kind).converses() ||
           (task.setup->interactive && task.round.kind != RoundKind::check && !task.finished() &&
            (task.placed() || task.request->interactive));
}

void require_listening(const Ledger& ledger, const Task& task) {
    // Or timing would decide whether an answer is typed in or run as a script.
    if (!task.placed() || task.traits().is_scratch) {
        throw wrong_state("task_not_live", task, "and a command takes input only while it runs");
    }
    if (ledger.board().state_of(task.host()).channel != Channel::connected) {
        throw Error("runtime_error", "{} is not connected, so nothing can be typed into {}",
                    *task.machine, task_name(task.id));
    }
}

void type_into(Ledger& ledger, const Task& task, const std::string& text, Order order) {
    require_listening(ledger, task);
    if (text.size() > kMaxTypedBytes && !adapter_for(task.setup->kind).traits.resumes) {
        throw Error("too_large", "at most {} bytes can be typed into a running command",
                    kMaxTypedBytes);
    }
    ledger.send(task.host(), frame::Tell{task.round.launch, std::move(order)});
}

}  // namespace

void require_can_retry(const Task& task) { require_retryable(task, "retried"); }

void require_can_resume(Ledger& ledger, const Task& task) {
    if (task.state() != State::waiting) {
        require_retryable(task, "resumed");
        later_rounds::require_can_reopen(ledger, task);
    }
}

void require_can_send(Ledger& ledger, const Task& task) {
    require_takes_input(task);
    if (takes_typing(task)) {
        require_listening(ledger, task);
    } else if (task.finished() || task.block() == Block::question) {
        later_rounds::require_can_reopen(ledger, task);
    }
}

Shared<Setup> require_can_sandbox(const Board& board, Task task) {
    if (task.block() != Block::trust || task.started_at) {
        throw wrong_state(
            "not_blocked", task,
            "and only a task that waits for trust before its first round can be moved");
    }
    task.request.edit().layer.isolation = Isolation::sandbox;
    return forecast(board, task).setup;
}

void run_in_sandbox(Ledger& ledger, TaskId id) {
    ledger.apply(id, input::Isolate{require_can_sandbox(ledger.board(), ledger.task(id))});
}

TaskId retry(Ledger& ledger, TaskId id, const std::string& by) {
    const Task earlier = ledger.task(id);
    require_can_retry(earlier);
    Request request = *earlier.request;
    request.flock = earlier.flock;  // Even if another has become the default since.
    Submission submission{request,
                          ledger.store().prompt(id, 1),
                          earlier.description,
                          id,
                          earlier.job,
                          ledger.store().source(id),
                          earlier.title,
                          by,
                          attachments_of(ledger.store(), id)};
    if (earlier.from) {
        submission.inherited = {{}, *earlier.standing_denies, *earlier.standing_asks};
    }
    Task task = draft(ledger.board(), submission);
    task.after = earlier.after;
    task.from = earlier.from;
    // It starts where the earlier one did, whatever has become of its parents since.
    task.is_released = earlier.is_released;
    task.handover = earlier.handover;
    if (earlier.from && earlier.start) {
        task.start = earlier.start->task == id ? Change{id, earlier.start->foundation,
                                                        earlier.start->base, earlier.start->base}
                                               : earlier.start;
    }
    const TaskId copy = enqueue(ledger, std::move(task), submission);
    ledger.store().share_start_bundle(copy, id);
    chains::follow_retry(ledger, id, copy);
    ledger.store().mark_seen(id);
    return copy;
}

void send(Ledger& ledger, TaskId id, const std::string& text) {
    const Task task = ledger.task(id);
    require_takes_input(task);
    ledger.record(EventType::task_input, task,
                  {{"keys", Json::array()}, {"text_len", text.size()}});
    if (adapter_for(task.setup->kind).converses()) {
        check_prompt(text);
    }
    if (takes_typing(task)) {
        return type_into(ledger, task, text, order::Input{text});
    }
    later_rounds::add_prompt(ledger, id, text);
    if (task.finished() || task.block() == Block::question) {
        later_rounds::reopen(ledger, task, RoundCause::follow_up);
    }
}

void send_now(Ledger& ledger, TaskId id, const std::string& text) {
    const Task task = ledger.task(id);
    if (!is_at_work(task)) {
        return send(ledger, id, text);
    }
    require_takes_input(task);
    if (!task.setup->takes_feedback || has_terminal(task)) {
        throw Error("usage_error", "{} {}", task_name(id),
                    has_terminal(task)
                        ? "runs on a terminal; interrupt it with --key Escape or --key C-c"
                        : "cannot take up its conversation again, so it is not interrupted");
    }
    check_prompt(text);
    ledger.record(EventType::task_input, task,
                  {{"keys", Json::array()}, {"text_len", text.size()}});
    interrupt(ledger, task, text, RoundCause::follow_up);
}

void take_over(Ledger& ledger, TaskId id) {
    const Task task = ledger.task(id);
    if (task.setup->interactive && task.placed() && has_terminal(task)) {
        return;
    }
    if (!task.conversation || !task.setup->takes_feedback || task.is_helper()) {
        throw wrong_state("no_conversation", task, "and has no conversation to open");
    }
    if (task.stopping() || task.state() == State::closed) {
        throw wrong_state("task_not_live", task, "so it takes no more input");
    }
    Task interactive = task;
    interactive.round.cause = RoundCause::takeover;
    forecast(ledger.board(), interactive);
    if (is_at_work(task)) {
        return interrupt(ledger, task, "", RoundCause::takeover);
    }
    if (task.awaits_machine()) {
        throw wrong_state("task_not_live", task, "so take it over once it runs");
    }
    later_rounds::insert_prompt(ledger, task, "");
    later_rounds::reopen(ledger, task, RoundCause::takeover);
}

void press(Ledger& ledger, TaskId id, const std::string& text, const Strings& keys) {
    const Task task = ledger.task(id);
    if (!has_terminal(task)) {
        throw Error("not_interactive",
                    "{} runs headless, so it has no keys to press; send it text, or start it with "
                    "--interactive",
                    task_name(id));
    }
    std::string bytes = text;
    for (const auto& key : keys) {
        bytes += bytes_of_key(key);
    }
    ledger.record(EventType::task_input, task, {{"keys", keys}, {"text_len", text.size()}});
    type_into(ledger, task, bytes, order::Keys{to_hex(bytes)});
}

void resume(Ledger& ledger, TaskId id, std::optional<Seconds> timeout, const Limits& limits) {
    const Task task = ledger.apply(id, input::Renew{timeout, limits});
    if (task.state() == State::waiting) {
        return ledger.set_hold(account_of(*task.setup, task.machine.value()), std::nullopt);
    }
    require_retryable(task, "resumed");
    const Verification& known = task.verification;
    const bool was_judged = failed_verification(task);
    if (was_judged && known.result == Verification::Result::undecided && task.change() &&
        task.last_round == task.round.number) {
        later_rounds::prepare(ledger, task);
        ledger.apply(id, input::Verify{});
        return;
    }
    if (const auto why = task.overspent(forecast(ledger.board(), task).setup->limits)) {
        throw Error("budget_reached", "{}", *why);
    }
    if (was_judged && task.setup->takes_feedback) {
        later_rounds::insert_prompt(
            ledger, task,
            "pastor has not accepted your change. Look at how things stand, and go on "
            "with the task.");
    } else {
        later_rounds::add_continuation(ledger, task);
    }
    later_rounds::reopen(ledger, task, RoundCause::resume);
}

void answer(Ledger& ledger, TaskId id, order::Answer answer, const std::string& by) {
    const Task task = ledger.task(id);
    answer.reason = clip(answer.reason, kMaxSummaryChars);
    audit::answer(ledger, task, open_request(task, answer.request).asked, answer, by);
    ledger.apply(id, input::Answer{std::move(answer)});
}

void mark_done(Ledger& ledger, TaskId id, const std::optional<std::string>& summary,
               Summary::Source source, const std::string& title) {
    const Task task = ledger.task(id);
    if ((task.state() == State::queued && task.round.kind != RoundKind::check) ||
        task.block() == Block::trust ||
        (task.finished() && !summary && task.state() != State::done)) {
        throw wrong_state("task_not_live", task, "so it cannot be marked done; close it instead");
    }
    if (summary) {
        check_summary(*summary);
        ledger.apply(id, input::Summarise{*summary, source, {}, title});
    } else if (source == Summary::Source::agent && task.setup->summary == SummaryPolicy::require) {
        throw Error("summary_required", "{} needs a summary", task_name(id));
    }
    // An agent's word does not stand in for its checks.
    if (!task.finished() &&
        (source != Summary::Source::agent || (!task.needs_verifying() && !task.is_helper()))) {
        finish_by_hand(ledger, task, EndState::done);
    }
}

void close(Ledger& ledger, TaskId id, const std::optional<std::string>& why) {
    finish_by_hand(ledger, ledger.task(id), EndState::closed, why);
}

void set_priority(Ledger& ledger, TaskId id, Priority priority) {
    if (const Task task = ledger.task(id);
        !task.awaits_machine() && task.state() != State::queued) {
        throw wrong_state("not_queued", task, "and priority only orders the queue");
    }
    ledger.apply(id, input::Prioritise{priority});
}

}  // namespace pastor::actions
