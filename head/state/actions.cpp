#include "head/state/actions.hpp"

#include "agents/adapter.hpp"
#include "core/base/json.hpp"
#include "core/config/values.hpp"
#include "core/tasks/input.hpp"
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
            name_of(task.state()),
            task.stopping() ? " and still stopping" : "",
            consequence};
}

void require_retryable(const Task& task, std::string_view verb) {
    if (const auto& visit = task.visit) {
        throw Error("not_retryable", "{} was a shell; open another with `pastor task shell {}`",
                    task_name(task.id), task_name(visit->host));
    }
    if ((task.state() != State::failed && task.state() != State::stale) || task.stopping()) {
        throw wrong_state("not_retryable", task,
                          fmt::format("and only a failed or stale task can be {}", verb));
    }
}

/// Refuses now what the router would refuse later, so that the task stays as it was.
void reopen(Ledger& ledger, const Task& task, RoundCause cause) {
    workspaces::require_usable(task);
    leases::require_machine(ledger.board(), task);
    workspaces::require_no_shell(ledger, task.id);
    forecast(ledger.board(), task);
    ledger.apply(task.id, input::QueueRound{cause});
}

/// Stores the prompt of a round after those that the task has.
void add_prompt(Ledger& ledger, TaskId id, const std::string& prompt) {
    ledger.store().set_prompt(id, ledger.apply(id, input::AddPrompt{}).last_round, prompt);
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
    setup.mcp = setup.agent_setup = {};
    return setup;
}

void type_into(Ledger& ledger, const Task& task, const std::string& text, Order order) {
    // Or timing would decide whether an answer is typed in or run as a script.
    if (!task.placed()) {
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
    const Task earlier = ledger.task(id);
    require_retryable(earlier, "retried");
    Request request = earlier.request;
    request.flock = earlier.flock;  // Even if another has become the default since.
    const TaskId copy = submit(
        ledger, {request, ledger.store().prompt(id, 1), earlier.description, id, earlier.job,
                 ledger.store().source(id), earlier.title, by, attachments_of(ledger.store(), id)});
    ledger.store().mark_seen(id);
    return copy;
}

void send(Ledger& ledger, TaskId id, const std::string& text) {
    const Task task = ledger.task(id);
    leases::require_machine(ledger.board(), task);
    if (task.stopping() || (task.finished() && task.state() != State::done)) {
        throw wrong_state("task_not_live", task,
                          task.state() == State::closed || task.stopping()
                              ? "so it takes no more input"
                              : "so resume it first, with `pastor task resume`");
    }
    ledger.record(EventType::task_input, task,
                  {{"keys", Json::array()}, {"text_len", text.size()}});
    if (!adapter_for(task.setup->kind).converses()) {
        return type_into(ledger, task, text, order::Input{text});
    }
    check_prompt(text);
    if (task.setup->interactive && task.state() != State::done) {
        return type_into(ledger, task, text, order::Input{text});
    }
    add_prompt(ledger, id, text);
    if (task.state() == State::done || task.block() == Block::question) {
        reopen(ledger, task, RoundCause::follow_up);
    }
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
    ledger.record(EventType::task_input, task, {{"keys", keys}, {"text_len", text.size()}});
    type_into(ledger, task, bytes, order::Keys{to_hex(bytes)});
}

TaskId open_shell(Ledger& ledger, TaskId id, const std::string& by) {
    if (const auto open = ledger.board().index.shell_in(id)) {
        if (ledger.task(*open).stopping()) {
            throw Error("task_live", "the last shell in {} is still ending; try again in a moment",
                        task_name(id));
        }
        return *open;
    }
    const Task host = ledger.task(id);
    if (!host.started_at || host.visit) {
        throw wrong_state("no_workspace", host, "and has no workspace yet");
    }
    if (host.workspace && (!host.workspace->is_held() || host.workspace->pending ||
                           host.workspace->state == Workspace::State::delivering)) {
        throw Error("no_workspace", "the workspace of {} is gone or on its way, being {}",
                    task_name(id), name_of(host.workspace->state));
    }
    leases::require_machine(ledger.board(), host);
    Task task;
    task.request = host.request;
    task.machine = task.request.machine = host.machine;
    task.round.kind = RoundKind::shell;
    task.lease = host.lease;
    task.request.deliver.reset();
    task.request.command.reset();
    task.request.interactive = true;
    task.visit = Visit{id, host.live(), host.setup->agent};
    task.flock = host.flock;
    task.started_by = by;
    task.title = "a shell in " + task_name(id);
    task.setup = Shared(
        as_shell(*setup_on(ledger.board(), host, ledger.config().machine(host.machine.value()))));
    audit::action(ledger, host, "visited", by);
    return enqueue(ledger, std::move(task), {});
}

void add_continuation(Ledger& ledger, const Task& task) {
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
    add_prompt(ledger, id, prompt);
}

void resume(Ledger& ledger, TaskId id, std::optional<Seconds> timeout, const Limits& limits) {
    const Task task = ledger.apply(id, input::Renew{timeout, limits});
    if (task.state() == State::waiting) {
        return ledger.set_hold(account_of(*task.setup, task.machine.value()), std::nullopt);
    }
    require_retryable(task, "resumed");
    if (const auto why = task.overspent(forecast(ledger.board(), task).setup->limits)) {
        throw Error("budget_reached", "{}", *why);
    }
    add_continuation(ledger, task);
    reopen(ledger, task, RoundCause::resume);
}

void answer(Ledger& ledger, TaskId id, order::Answer answer, const std::string& by) {
    const Task task = ledger.task(id);
    answer.reason = clip(answer.reason, kMaxSummaryChars);
    audit::answer(ledger, task, open_request(task, answer.request).asked, answer, by);
    ledger.apply(id, input::Answer{std::move(answer)});
}

void mark_done(Ledger& ledger, TaskId id, const std::optional<std::string>& summary,
               Summary::Source source) {
    const Task task = ledger.task(id);
    if ((task.awaits_machine() && task.state() != State::waiting) ||
        (task.finished() && !summary && task.state() != State::done)) {
        throw wrong_state("task_not_live", task, "so it cannot be marked done; close it instead");
    }
    if (summary) {
        check_summary(*summary);
        ledger.apply(id, input::Summarise{*summary, source});
    } else if (source == Summary::Source::agent && task.setup->summary == SummaryPolicy::require) {
        throw Error("summary_required", "{} needs a summary", task_name(id));
    }
    if (!task.finished()) {
        ledger.apply(id, input::Finish{EndState::done});
    }
}

void close(Ledger& ledger, TaskId id) { ledger.apply(id, input::Finish{EndState::closed}); }

void set_priority(Ledger& ledger, TaskId id, Priority priority) {
    if (const Task task = ledger.task(id); !task.awaits_machine()) {
        throw wrong_state("not_queued", task, "and priority only orders the queue");
    }
    ledger.apply(id, input::Prioritise{priority});
}

}  // namespace pastor::actions
