#include "head/api/operation.hpp"
#include "head/state/actions.hpp"
#include "head/state/audit.hpp"
#include "head/state/planning.hpp"

namespace pastor::api {
namespace {

/// Streams a task's screen, and its state whenever that changes, until it is finished.
class ScreenFeed {
public:
    ScreenFeed(Ledger& ledger, TaskId id, std::shared_ptr<Screens::Copy> screen)
        : ledger_(&ledger), id_(id), screen_(std::move(screen)) {}

    std::optional<Json> operator()(bool /*expired*/) {
        if (const auto picture = screen_->since(version_)) {
            return Json{{"picture", *picture}};
        }
        if (std::exchange(revision_, ledger_->revision()) == ledger_->revision()) {
            return std::nullopt;
        }
        const Task task = ledger_->task(id_);
        if (task.placed() && task.state() != State::starting &&
            ledger_->board().state_of(task.host()).channel == Channel::connected) {
            screen_->follow(task);
        }
        Json view = task_view(*ledger_, task, Prompt::brief);
        if (task.finished()) {
            return Json{{"ok", view}};
        }
        Json state;
        for (const char* key : {"state", "blocked_on", "machine", "error", "caveat", "approval"}) {
            state[key] = member(view, key);
        }
        if (task.state() == State::queued) {
            state["error"] = reason_of(route_one(ledger_->board(), task));
        }
        return std::exchange(state_, state) != state ? std::optional(Json{{"task", state}})
                                                     : std::nullopt;
    }

private:
    Ledger* ledger_;
    TaskId id_;
    std::shared_ptr<Screens::Copy> screen_;
    std::int64_t version_ = 0;
    std::int64_t revision_ = -1;
    Json state_;
};

}  // namespace

/// While it answers, it takes lines with "keys" or a "size".
Json task_attach(Call& call) {
    const Task task = call.ledger.task(call.id());
    if (!has_terminal(*task.setup)) {
        throw Error("not_interactive", "{} runs headless", task_name(task.id));
    }
    if (!task.finished()) {
        audit::action(call.ledger, task, "attached", call.visitor.user);
    }
    const auto screen = call.screens->watch(task.id);
    call.on_message = [screen](const Json& message) {
        if (message.contains("size")) {
            screen->resize(message["size"].get<ScreenSize>());
        } else {
            screen->type({to_hex(from_hex(text_at(message, "keys")))});
        }
    };
    call.feed = ScreenFeed(call.ledger, task.id, screen);
    return {};
}

Json task_shell(Call& call) {
    call.config.require_usable(call.warnings);
    const TaskId visit = actions::open_shell(call.ledger, call.id(), call.visitor.user);
    const Task task = call.ledger.task(visit);
    if (task.visit.value().host_is_live && task.setup->containment.level != Isolation::none) {
        call.warnings.push_back(fmt::format(
            "{} has not finished, so {}, and this shell ends with its round", task_name(call.id()),
            task.setup->containment.enclosed()
                ? "its workspace is read-only here"
                : "what you change is collected with its own changes"));
    }
    return task_view(call.ledger, task, Prompt::brief);
}

Operations terminal_operations() {
    return {
        {"task.attach", task_attach, Effect::changes},
        {"task.shell", task_shell, Effect::changes},
    };
}

}  // namespace pastor::api
