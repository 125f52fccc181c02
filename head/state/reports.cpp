#include "head/state/reports.hpp"

#include "core/base/overloaded.hpp"
#include "core/tasks/lifecycle.hpp"
#include "head/state/accounts.hpp"
#include "head/state/actions.hpp"
#include "head/state/audit.hpp"
#include "head/state/workspaces.hpp"

namespace pastor {
namespace {

/// What an event costs beyond its text: it may add a whole row to the event log.
constexpr std::int64_t kOutputCost = 100;
constexpr std::int64_t kEventCost = 4096;
/// A start puts the prompt in the audit trail.
constexpr std::int64_t kStartCost = 64 << 10;
/// How far a machine may move the task counter, for a head restored from an old copy.
constexpr TaskId kMaxIdJump = 1'000'000;

std::int64_t cost_of(const RoundEvent& event) {
    return std::visit(
        Overloaded{
            [](const event::Output& output) { return kOutputCost + std::ssize(output.text); },
            [](const event::Did& did) {
                std::int64_t bytes = kOutputCost;
                for (const AuditRecord& deed : did.deeds) {
                    bytes += kOutputCost + std::ssize(deed.command) + std::ssize(deed.folder) +
                             std::ssize(deed.tool) + std::ssize(deed.rule);
                }
                return bytes;
            },
            [](const event::Asked& asked) {
                return kEventCost + std::ssize(asked.detail) + std::ssize(asked.folder) +
                       std::ssize(asked.rule) + std::ssize(asked.tool) + std::ssize(asked.request) +
                       std::ssize(join(asked.notes, " "));
            },
            [](const event::Started&) { return kStartCost; },
            [](const event::Spent&) { return 4 * kOutputCost; },
            [](const event::Patch& patch) { return kOutputCost + std::ssize(patch.text); },
            [](const auto&) { return kEventCost; }},
        event);
}

/// The live task whose current round has this launch id.
std::optional<Task> task_of(const Ledger& ledger, const std::string& launch) {
    const Tasks& live = ledger.board().live;
    const auto found = live.find(task_of_launch(launch).value_or(0));
    return found != live.end() && found->second.round.launch == launch
               ? std::optional(found->second)
               : std::nullopt;
}

void end_round(Ledger& ledger, Task task, event::Ended ended) {
    Store& store = ledger.store();
    ledger.send(task.host(), frame::Release{task.round.launch});
    if (const std::string tail = store.tail(task.id); !tail.empty()) {
        store.add_output(task.id, tail.ends_with('\n') ? tail : tail + "\n");
    }
    if (const auto visit = ledger.board().index.visit_to(task.id); visit && task.workspace) {
        actions::close(ledger, *visit);  // Nothing would collect what it changed from here on.
    }
    ledger.gauges.erase(task.id);
    audit::report(ledger, task, ended);
    if (accounts::judge_end(ledger, task, ended)) {
        actions::add_continuation(ledger, task);
        lifecycle::park(task, ended.reason, ledger.now());
        return ledger.save(std::move(task));
    }
    lifecycle::apply(task, ended, ledger.now());
    if (!task.awaits_machine() && !task.has_summary_for_round()) {
        task.summary = summary_from_pane(task.round.number, store.last_output(task.id, 200).text,
                                         ledger.now());
    }
    ledger.save(task);
    const bool turn_over = task.state == State::done || task.block == Block::question;
    if (turn_over && task.last_round > task.round.number) {
        lifecycle::queue_next_round(task, ledger.now());
        ledger.save(std::move(task));
    } else {
        workspaces::deliver_if_asked(ledger, task);
        workspaces::look_for_leftovers(ledger, task);
    }
}

void store_text(Store& store, TaskId id, const RoundEvent& event) {
    std::visit(
        Overloaded{[&](const event::Output& output) { store.add_output(id, output.text); },
                   [&](const event::Changed&) { store.drop_pieces(id, Piece::diff); },
                   [&](const event::Patch& patch) { store.add_piece(id, Piece::diff, patch.text); },
                   [](const auto&) {}},
        event);
}

/// What a person's shell has changed belongs to the task that it visited.
void pass_to_host(Ledger& ledger, const Task& visit, const RoundEvent& event) {
    if (!std::holds_alternative<event::Changed>(event) &&
        !std::holds_alternative<event::Patch>(event)) {
        return store_text(ledger.store(), visit.id, event);
    }
    auto host = ledger.store().task(visit.request.visit.value().host);
    if (host && !host->live() && host->workspace && host->workspace->is_held()) {
        lifecycle::apply(*host, event, ledger.now());
        store_text(ledger.store(), host->id, event);
        ledger.save(std::move(*host));
    }
}

void act_on(Ledger& ledger, Task& task, const RoundEvent& event) {
    const auto spent = [&](const event::Spent& more) {
        // Of an agent with a provider, only the gateway's word counts.
        if (!task.setup->provider) {
            Usage usage = more.usage.within_reason();
            usage.take_back_unpriced(more.usage, task.usage.value_or(Usage{}));
            accounts::charge(ledger, task, {{}, clip(more.model, 200), usage});
        }
    };
    const auto silence = [&](const event::Silence& noticed) {
        if (noticed.begins) {
            ledger.record("task.silent", task, {});
        }
    };
    std::visit(Overloaded{spent, silence, [&](const event::Asked&) { ledger.note_request(); },
                          [](const auto&) {}},
               event);
}

/// A round that this head has queued, and that a newer copy of its database already started.
bool adopt(Ledger& ledger, const frame::Hello& hello, const std::string& machine, Task task) {
    const Flock* flock = ledger.config().find_flock(task.flock);
    if (!task.awaits_machine() || flock == nullptr || !flock->members.contains(machine)) {
        return false;
    }
    lifecycle::place(task, ledger.config().machine(machine), hello.instance, task.setup);
    ledger.save(std::move(task));
    return true;
}

void follow_again(Ledger& ledger, const Task& task) {
    const std::string& machine = task.host();
    const std::string& launch = task.round.launch;
    ledger.send(machine, frame::Follow{launch, task.round.seq});
    if (task.stopping() || task.round.halt) {
        return ledger.send(machine, frame::Tell{launch, order::Stop{}});
    }
    for (const auto& approval : task.round.approvals) {
        if (approval.answer) {
            ledger.send(machine, frame::Tell{launch, *approval.answer});
        }
    }
}

void on_hello(Ledger& ledger, const std::string& machine, const frame::Hello& hello) {
    if (hello.protocol != kProtocolVersion) {
        throw Error("protocol_error", "it speaks protocol {}, not {}", hello.protocol,
                    kProtocolVersion);
    }
    MachineState& state = ledger.machine(machine);
    state.channel = Channel::connected;
    state.error.reset();
    state.instance = first_chars(hello.instance, 64);
    state.orphans.clear();
    state.room = hello.room;
    state.is_fetching = false;
    state.installing.reset();

    const TaskId last = ledger.store().last_task_id();
    if (hello.highest_task > last && hello.highest_task <= last + kMaxIdJump) {
        ledger.store().set_last_task_id(hello.highest_task);
    }
    for (const auto& launch : hello.claims) {
        const auto queued = task_of(ledger, launch);
        if (auto found = task_placed_on(ledger, machine, launch)) {
            const bool leads_here_again = found->error && !found->block && !found->finished();
            found->error = leads_here_again ? std::nullopt : found->error;
            found->round.cut_off = found->setup->provider.has_value();
            if (leads_here_again || found->round.cut_off) {
                ledger.save(std::move(*found));
            }
        } else if (!queued || !adopt(ledger, hello, machine, *queued)) {
            state.orphans.insert(launch);
            ledger.send(machine, frame::Release{launch});
        }
    }
    for (const TaskId id : ledger.board().index.placed_on(machine)) {
        follow_again(ledger, ledger.board().live.at(id));
    }
    workspaces::on_hello(ledger, machine, hello.workspaces);
    ledger.record_machine("machine.connected", machine);
}

void on_report(Ledger& ledger, const std::string& machine, const frame::Report& report) {
    auto task = task_placed_on(ledger, machine, report.launch);
    if (!task) {
        throw Error("protocol_error", "it spoke of {:.40}, which is not its task", report.launch);
    }
    if (report.seq != task->round.seq + 1) {
        throw Error("protocol_error", "it sent event {} of {} after event {}", report.seq,
                    task_name(task->id), task->round.seq);
    }
    task->round.seq = report.seq;
    if (const auto* ended = std::get_if<event::Ended>(&report.event)) {
        return end_round(ledger, std::move(*task), *ended);
    }

    task->round.bytes += cost_of(report.event);
    if (task->round.bytes <= kMaxRoundBytes) {
        audit::report(ledger, *task, report.event);
        lifecycle::apply(*task, report.event, ledger.now());
        task->request.visit ? pass_to_host(ledger, *task, report.event)
                            : store_text(ledger.store(), task->id, report.event);
        act_on(ledger, *task, report.event);
    } else if (!task->finished()) {
        lifecycle::finish(*task, State::failed, "its machine sent more than a round may hold",
                          ledger.now());
        ledger.send(machine, frame::Tell{report.launch, order::Stop{}});
    } else if (task->round.bytes > 2 * kMaxRoundBytes) {
        throw Error("protocol_error", "it goes on about {}, which it was told to stop",
                    task_name(task->id));
    }
    ledger.save(std::move(*task));
}

void on_gone(Ledger& ledger, const std::string& machine, const frame::Gone& gone) {
    auto task = task_placed_on(ledger, machine, gone.launch);
    if (!task) {
        if (ledger.board().state_of(machine).orphans.contains(gone.launch)) {
            ledger.machine(machine).orphans.erase(gone.launch);
        }
        return;
    }
    // The same runner folder has no claim, so the start never arrived: it may be routed afresh.
    if (!gone.claimed && task->state == State::starting &&
        task->round.instance == ledger.board().state_of(machine).instance) {
        lifecycle::take_back(*task);
        return ledger.save(std::move(*task));
    }
    // Another computer's word says nothing of the one that has the round.
    const Machine* now = ledger.config().find_machine(machine);
    if (!gone.claimed && now != nullptr && now->address.endpoint() != task->round.endpoint) {
        task->error = fmt::format("it was left on {}, which {} no longer leads to",
                                  task->round.endpoint, machine);
        if (!task->finished()) {
            return ledger.save(std::move(*task));
        }
    }
    end_round(ledger, std::move(*task), {Ending::failed, gone.reason});
}

}  // namespace

std::optional<Task> task_placed_on(const Ledger& ledger, const std::string& machine,
                                   const std::string& launch) {
    auto task = task_of(ledger, launch);
    return task && task->round.placed && task->is_on(machine) ? task : std::nullopt;
}

void on_frame(Ledger& ledger, const std::string& machine, const MachineFrame& frame) {
    const bool greeted = ledger.board().state_of(machine).channel == Channel::connected;
    if (greeted == std::holds_alternative<frame::Hello>(frame)) {
        throw Error("protocol_error", "it did not say hello first, and only once");
    }
    std::visit(
        Overloaded{
            [&](const frame::Hello& hello) { on_hello(ledger, machine, hello); },
            [&](const frame::Report& report) { on_report(ledger, machine, report); },
            [&](const frame::Tail& tail) {
                if (const auto task = task_placed_on(ledger, machine, tail.launch)) {
                    ledger.store().set_tail(task->id, tail.text);
                }
            },
            [&](const frame::Gone& gone) { on_gone(ledger, machine, gone); },
            [](const frame::Question&) {},  // Changes nothing; the API answers it.
            [&](const frame::Tended& answer) { workspaces::on_tended(ledger, machine, answer); },
            [&](const frame::Reading& reading) {
                if (const auto task = task_placed_on(ledger, machine, reading.launch)) {
                    ledger.gauges[task->id] = reading.gauge;
                    ledger.touch();
                }
            },
            [&](const frame::Pong& pong) {
                if (pong.room) {
                    ledger.set_room(machine, *pong.room);
                }
            },
            [&](const frame::Examined& examined) {
                const Time at =
                    std::clamp(examined.at, Time(), ledger.now() + std::chrono::days(100'000));
                ledger.machine(machine).examined = examined;
                ledger.machine(machine).clock_lead =
                    std::chrono::duration_cast<Seconds>(at - ledger.now());
                ledger.set_room(machine, examined.room);
            },
            [](const auto&) {},  // Screens, and the gateway's streams.
        },
        frame);
}

void on_machine_gone(Ledger& ledger, Task task, const std::string& why) {
    if (task.round.placed) {
        task.round.halt.reset();
        task.round.cut_off = false;
        return end_round(ledger, std::move(task), {Ending::failed, why});
    }
    lifecycle::finish(task, State::failed, why, ledger.now());
    ledger.save(std::move(task));
}

void on_link_down(Ledger& ledger, const std::string& machine, Channel channel,
                  const std::string& why) {
    MachineState& state = ledger.machine(machine);
    const Channel before = std::exchange(state.channel, channel);
    state.error = why;
    state.installing.reset();
    ++state.failures;
    if (before != channel) {
        ledger.record_machine("machine.lost", machine);
    }
}

}  // namespace pastor
