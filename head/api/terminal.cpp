#include "core/api/terminal.hpp"

#include "head/api/operation.hpp"
#include "head/state/actions.hpp"
#include "head/state/audit.hpp"
#include "head/state/helpers.hpp"
#include "head/state/planning.hpp"
#include "head/streams/forwards.hpp"

namespace pastor::api {
namespace {

/// Streams a task's screen, and its state whenever that changes, until it is finished.
class ScreenFeed {
public:
    ScreenFeed(Ledger& ledger, TaskId id, std::shared_ptr<Screens::Copy> screen)
        : ledger_(&ledger), id_(id), screen_(std::move(screen)) {}

    Next<TaskAttach> operator()(bool /*expired*/) {
        if (auto picture = screen_->since(version_)) {
            return ScreenUpdate{.picture = std::move(*picture)};
        }
        if (std::exchange(revision_, ledger_->revision()) == ledger_->revision()) {
            return std::nullopt;
        }
        const Task task = ledger_->task(id_);
        if (task.placed() && task.state() != State::starting &&
            ledger_->board().state_of(task.host()).channel == Channel::connected) {
            screen_->follow(task);
        }
        const TaskRow row = task_view(*ledger_, task, Prompt::brief);
        if (task.finished()) {
            return row;
        }
        AttachedTask state{row.state, row.blocked_on, row.machine, row.error, row.caveat};
        if (row.approval) {
            state.approval = *row.approval;
        }
        if (task.state() == State::queued) {
            state.error = reason_of(route_one(ledger_->board(), task));
        }
        if (std::exchange(state_, state) == state) {
            return std::nullopt;
        }
        return ScreenUpdate{.task = state};
    }

private:
    Ledger* ledger_;
    TaskId id_;
    std::shared_ptr<Screens::Copy> screen_;
    std::int64_t version_ = 0;
    std::int64_t revision_ = -1;
    AttachedTask state_;
};

LongAnswer<TaskAttach> task_attach(Call& call, const TaskAttach& request) {
    const Task task = call.ledger.task(request.id);
    if (!has_terminal(task)) {
        throw Error("not_interactive", "{} runs headless", task_name(task.id));
    }
    if (!task.finished()) {
        audit::action(call.ledger, task, "attached", call.client.user);
    }
    const auto screen = call.screens->watch(task.id);
    call.on_message = [screen](const Json& message) {
        if (const auto input = message.get<TerminalInput>(); input.size) {
            screen->resize(*input.size);
        } else {
            screen->type({to_hex(from_hex(input.keys.value_or("")))});
        }
    };
    return ScreenFeed(call.ledger, task.id, screen);
}

LongAnswer<TaskForward> task_forward(Call& call, const TaskForward& request) {
    using State = Forwards::Connection::State;
    const Task task = call.ledger.task(request.id);
    const std::string name = task_name(task.id);
    if (request.port < 1 || request.port > 65535) {
        throw Error("usage_error", "a port is a number from 1 to 65535");
    }
    if (task.state() == pastor::State::starting) {
        throw Error("port_closed", "{} is starting, so nothing of it listens yet", name);
    }
    if (!task.placed() || task.finished()) {
        throw Error("task_not_live", "{} is {}, so nothing of it listens", name,
                    name_of(task.state()));
    }
    const auto connection = call.forwards->order(call.ledger, task, request.port);
    call.on_message = [connection](const Json& message) {
        const auto sent = message.get<ForwardedBytes>();
        connection->write(from_hex(sent.bytes));
        if (sent.is_last) {
            connection->shut();
        }
    };
    call.timeout = Seconds(15);
    return [connection, name, port = request.port](bool expired) -> Next<TaskForward> {
        if (connection->state() == State::refused) {
            throw Error("port_closed", "nothing listens on port {} in {}", port, name);
        }
        if (connection->state() == State::ordered && expired) {
            throw Error("machine_unreachable", "the machine of {} does not answer", name);
        }
        const ForwardedBytes news{to_hex(connection->take()), connection->take_credit()};
        if (!news.bytes.empty() || news.taken > 0) {
            return news;
        }
        return connection->state() == State::closed ? Next<TaskForward>(Nothing{}) : std::nullopt;
    };
}

TaskRow task_shell(Call& call, const TaskShell& request) {
    call.config.require_usable(call.warnings);
    const TaskId visit = actions::open_shell(call.ledger, request.id, call.client.user);
    const Task task = call.ledger.task(visit);
    if (task.visit.value().host_is_live && task.setup->containment.level != Isolation::none) {
        call.warnings.push_back(fmt::format(
            "{} has not finished, so {}, and this shell ends with its round", task_name(request.id),
            task.setup->containment.enclosed()
                ? "its workspace is read-only here"
                : "what you change is collected with its own changes"));
    }
    return task_view(call.ledger, task, Prompt::brief);
}

LongAnswer<TaskTakeOver> task_take_over(Call& call, const TaskTakeOver& request) {
    call.config.require_usable(call.warnings);
    actions::take_over(call.ledger, request.id);
    audit::action(call.ledger, call.ledger.task(request.id), "attached", call.client.user);
    call.timeout = Seconds(30);
    return [&ledger = call.ledger, id = request.id](bool expired) -> Next<TaskTakeOver> {
        const Task task = ledger.task(id);
        if (task.finished() || (task.placed() && task.setup->interactive && has_terminal(task))) {
            return task_view(ledger, task, Prompt::brief);
        }
        if (expired) {
            throw Error("timeout",
                        "{0} is still {1}; once it has started, run `pastor task attach {0}`",
                        task_name(id), name_of(task.state()));
        }
        return std::nullopt;
    };
}

}  // namespace

Operations terminal_operations() {
    return {
        operation(task_take_over, Effect::changes),
        operation(task_attach, Effect::changes),
        operation(task_shell, Effect::changes),
        operation(task_forward, Effect::changes),
    };
}

}  // namespace pastor::api
