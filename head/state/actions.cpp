#include "head/state/actions.hpp"

#include "agents/adapter.hpp"
#include "core/base/json.hpp"
#include "core/config/values.hpp"
#include "core/tasks/lifecycle.hpp"
#include "head/state/audit.hpp"
#include "head/state/leases.hpp"
#include "head/state/planning.hpp"
#include "head/state/submission.hpp"
#include "head/state/workspaces.hpp"

namespace pastor::actions {
namespace {

/// A terminal in line mode drops what passes 4,095 bytes.
constexpr std::size_t kMaxTypedBytes = 4000;

Error wrong_state(const char* code, const Task& task, std::string_view consequence) {
    return {code,
            "{} is {}{}, {}",
            task_name(task.id),
            name_of(task.state),
            task.stopping() ? " and still stopping" : "",
            consequence};
}

void require_retryable(const Task& task, std::string_view verb) {
    if (const auto& visit = task.request.visit) {
        throw Error("not_retryable", "{} was a shell; open another with `pastor task shell {}`",
                    task_name(task.id), task_name(visit->host));
    }
    if ((task.state != State::failed && task.state != State::stale) || task.stopping()) {
        throw wrong_state("not_retryable", task,
                          fmt::format("and only a failed or stale task can be {}", verb));
    }
}

/// Refuses now what the router would refuse later, so that the task stays as it was.
void reopen(Ledger& ledger, Task task) {
    workspaces::require_usable(task);
    leases::require_machine(ledger.board(), task);
    workspaces::require_unvisited(ledger, task.id);
    forecast(ledger.board(), task);
    lifecycle::queue_next_round(task, ledger.now());
    ledger.save(std::move(task));
}

void renew(Task& task, const Limits& given) {
    const Usage used = task.usage.value_or(Usage{});
    Limits& own = task.request.layer.limits;
    Usage& off = task.written_off;
    if (given.budget) {
        own.budget = given.budget;
        off.cost_usd = used.cost_usd;
        off.unpriced_tokens = used.unpriced_tokens;
        off.unpriced_usd = used.unpriced_usd;
    }
    if (given.max_tokens) {
        own.max_tokens = given.max_tokens;
        off.input_tokens = used.input_tokens;
        off.output_tokens = used.output_tokens;
        off.cache_write_tokens = used.cache_write_tokens;
    }
    if (given.max_turns) {
        own.max_turns = given.max_turns;
        off.turns = used.turns;
    }
}

void finish_and_stop(Ledger& ledger, Task task, State state) {
    if (task.round.placed) {
        ledger.send(task.host(), frame::Tell{task.round.launch, order::Stop{}});
    }
    task.last_round = task.round.number;  // Follow-ups that wait are called off.
    lifecycle::finish(task, state, task.finished() ? task.error : std::nullopt, ledger.now());
    ledger.save(std::move(task));
}

/// All of a task's walls and rules, with nothing that is its agent's.
Setup as_shell(Setup setup) {
    setup.env.clear();
    setup.agent = setup.kind = "shell";
    setup.interactive = true;
    setup.command = setup.agent_args = setup.model_args = setup.fallback = {};
    setup.provider = setup.account = setup.model = std::nullopt;
    setup.api.reset();
    setup.summary = SummaryPolicy::off;
    return setup;
}

void type_into(Ledger& ledger, const Task& task, const std::string& text, Order order) {
    // Or timing would decide whether an answer is typed in or run as a script.
    if (!task.round.placed) {
        throw wrong_state("task_not_live", task, "and a command takes input only while it runs");
    }
    if (ledger.board().state_of(task.host()).channel != Channel::connected) {
        throw Error("runtime_error", "{} is not connected, so nothing can be typed into {}",
                    *task.machine, task_name(task.id));
    }
    if (text.size() > kMaxTypedBytes && !adapter_for(task.setup->kind).traits.resumes) {
        throw Error("too_large", "at most {} bytes can be typed into a running command",
                    kMaxTypedBytes);
    }
    ledger.send(task.host(), frame::Tell{task.round.launch, std::move(order)});
}

}  // namespace

TaskId retry(Ledger& ledger, TaskId id, const std::string& by) {
    Task earlier = ledger.task(id);
    require_retryable(earlier, "retried");
    Request request = earlier.request;
    request.flock = earlier.flock;  // Even if another has become the default since.
    const TaskId copy =
        submit(ledger, {request, ledger.store().prompt(id, 1), earlier.description, id, earlier.job,
                        ledger.store().source(id), earlier.title, by});
    earlier.seen = true;
    ledger.save(std::move(earlier));
    return copy;
}

void send(Ledger& ledger, TaskId id, const std::string& text) {
    Task task = ledger.task(id);
    leases::require_machine(ledger.board(), task);
    if (task.stopping() || (task.finished() && task.state != State::done)) {
        throw wrong_state("task_not_live", task,
                          task.state == State::closed || task.stopping()
                              ? "so it takes no more input"
                              : "so resume it first, with `pastor task resume`");
    }
    ledger.record("task.input", task, {{"keys", Json::array()}, {"text_len", text.size()}});
    if (!adapter_for(task.setup->kind).converses()) {
        return type_into(ledger, task, text, order::Input{text});
    }
    check_prompt(text);
    if (task.setup->interactive && task.state != State::done) {
        return type_into(ledger, task, text, order::Input{text});
    }
    add_round(ledger, task, text);
    if (task.state == State::done || task.block == Block::question) {
        return reopen(ledger, std::move(task));
    }
    ledger.save(std::move(task));
}

void press(Ledger& ledger, TaskId id, const std::string& text, const Strings& keys) {
    const Task task = ledger.task(id);
    if (!has_terminal(*task.setup)) {
        throw Error("not_interactive",
                    "{} runs headless, so it has no keys to press; send it text, or start it with "
                    "--interactive",
                    task_name(id));
    }
    std::string bytes = text;
    for (const auto& key : keys) {
        bytes += bytes_of_key(key);
    }
    ledger.record("task.input", task, {{"keys", keys}, {"text_len", text.size()}});
    type_into(ledger, task, bytes, order::Keys{to_hex(bytes)});
}

TaskId visit(Ledger& ledger, TaskId id, const std::string& by) {
    if (const auto open = ledger.board().index.visit_to(id)) {
        if (ledger.task(*open).stopping()) {
            throw Error("task_live", "the last shell in {} is still ending; try again in a moment",
                        task_name(id));
        }
        return *open;
    }
    const Task host = ledger.task(id);
    if (!host.started_at || host.request.visit) {
        throw wrong_state("no_workspace", host, "and has no workspace yet");
    }
    if (host.workspace && (!host.workspace->is_held() || host.workspace->wish ||
                           host.workspace->state == Workspace::State::delivering)) {
        throw Error("no_workspace", "the workspace of {} is gone or on its way, being {}",
                    task_name(id), name_of(host.workspace->state));
    }
    leases::require_machine(ledger.board(), host);
    Task task;
    task.request = host.request;
    task.request.machine = host.machine;
    task.lease = host.lease;
    task.request.deliver.reset();
    task.request.interactive = true;
    task.request.visit = Visit{id, host.live(), host.setup->agent};
    task.flock = host.flock;
    task.started_by = by;
    task.title = "a shell in " + task_name(id);
    task.setup = Shared(
        as_shell(*setup_on(ledger.board(), host, ledger.config().machine(host.machine.value()))));
    audit::action(ledger, host, "visited", by);
    return enqueue(ledger, std::move(task), {});
}

void add_continuation(Ledger& ledger, Task& task) {
    const TaskId id = task.id;
    // An agent that never got the prompt, and a command, get it again. Follow-ups come after.
    Store& store = ledger.store();
    const int next = task.round.number + 1;
    std::string prompt = task.round.delivered
                             ? "Your work was interrupted. Look at how things stand, and carry on "
                               "with the task from where you stopped."
                             : store.prompt(id, task.round.number);
    for (int round = next; round <= task.last_round; ++round) {
        std::string follow_up = store.prompt(id, round);
        store.set_prompt(id, round, std::exchange(prompt, std::move(follow_up)));
    }
    add_round(ledger, task, prompt);
}

void resume(Ledger& ledger, TaskId id, std::optional<Seconds> timeout, const Limits& limits) {
    Task task = ledger.task(id);
    if (timeout) {
        task.request.layer.timeout = timeout;
    }
    renew(task, limits);
    if (task.state == State::waiting) {
        ledger.set_hold(account_of(*task.setup, task.machine.value()), std::nullopt);
        return ledger.save(std::move(task));
    }
    require_retryable(task, "resumed");
    if (const auto why = task.overspent(forecast(ledger.board(), task).setup->limits)) {
        throw Error("budget_reached", "{}", *why);
    }
    add_continuation(ledger, task);
    reopen(ledger, std::move(task));
}

void answer(Ledger& ledger, TaskId id, order::Answer answer, const std::string& by) {
    Task task = ledger.task(id);
    const bool allow = answer.allow;
    answer.reason = clip(answer.reason, kMaxSummaryChars);
    const Approval given = lifecycle::answer(task, std::move(answer));
    audit::answer(ledger, task, given, by);
    ledger.send(task.host(), frame::Tell{task.round.launch, given.answer.value()});
    ledger.record(allow ? "task.approved" : "task.refused", task, {});
    ledger.save(std::move(task));
}

void mark_done(Ledger& ledger, TaskId id, const std::optional<std::string>& summary,
               const std::string& source) {
    Task task = ledger.task(id);
    if ((task.awaits_machine() && task.state != State::waiting) ||
        (task.finished() && !summary && task.state != State::done)) {
        throw wrong_state("task_not_live", task, "so it cannot be marked done; close it instead");
    }
    if (summary) {
        check_summary(*summary);
        task.summary = handed_in_summary(task.round.number, *summary, source, ledger.now());
    } else if (source == "agent" && task.setup->summary == SummaryPolicy::require) {
        throw Error("summary_required", "{} needs a summary", task_name(id));
    }
    if (task.finished()) {
        return ledger.save(std::move(task));
    }
    finish_and_stop(ledger, std::move(task), State::done);
}

void close(Ledger& ledger, TaskId id) { finish_and_stop(ledger, ledger.task(id), State::closed); }

void set_priority(Ledger& ledger, TaskId id, Priority priority) {
    Task task = ledger.task(id);
    if (!task.awaits_machine()) {
        throw wrong_state("not_queued", task, "and priority only orders the queue");
    }
    task.priority = priority;
    task.priority_from = "task priority";
    ledger.save(std::move(task));
}

}  // namespace pastor::actions
