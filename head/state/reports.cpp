#include "head/state/reports.hpp"

#include "core/base/overloaded.hpp"
#include "core/tasks/input.hpp"
#include "head/state/accounts.hpp"
#include "head/state/actions.hpp"
#include "head/state/audit.hpp"
#include "head/state/later_rounds.hpp"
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
            [](const event::Audited& did) {
                std::int64_t bytes = kOutputCost;
                for (const AuditRecord& record : did.records) {
                    bytes += kOutputCost + std::ssize(record.command) + std::ssize(record.folder) +
                             std::ssize(record.tool) + std::ssize(record.rule);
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
            [](const event::ServiceOutput& output) {
                return kOutputCost + std::ssize(output.name) + std::ssize(output.text);
            },
            [](const event::FilePiece& piece) { return kEventCost + std::ssize(piece.bytes); },
            [](const event::ConversationPiece& piece) {
                return kEventCost + std::ssize(piece.bytes);
            },
            [](const auto&) { return kEventCost; }},
        event);
}

/// The live task whose current round has this launch id.
std::optional<Task> task_of(const Ledger& ledger, const std::string& launch) {
    const Task* task = ledger.board().live.find(task_of_launch(launch).value_or(0));
    return task != nullptr && task->round.launch == launch ? std::optional(*task) : std::nullopt;
}

/// All that follows from a round's end, whatever becomes of its task.
void release_round(Ledger& ledger, const Task& task, const event::Ended& ended) {
    Store& store = ledger.store();
    ledger.send(task.host(), frame::Release{task.round.launch});
    if (const std::string tail = store.tail(task.id); !tail.empty()) {
        store.add_output(task.id, tail.ends_with('\n') ? tail : tail + "\n");
    }
    if (const auto shell = ledger.board().index.shell_in(task.id); shell && task.workspace) {
        actions::close(ledger, *shell);  // Nothing would collect what it changed from here on.
    }
    ledger.set_gauge(task.id, std::nullopt);
    audit::report(ledger, task, ended);
}

void finish_round(Ledger& ledger, const Task& before, const event::Ended& ended) {
    const bool is_check = before.round.kind == RoundKind::check;
    const std::string pane = before.has_summary_for_round() && !is_check
                                 ? ""
                                 : ledger.store().last_output(before.id, 200).text;
    if (before.placement()->interrupted_for == RoundCause::follow_up && !is_check &&
        !before.round.delivered) {
        // Its agent never got that round's prompt.
        Store& store = ledger.store();
        const int number = before.round.number;
        store.set_prompt(
            before.id, number + 1,
            store.prompt(before.id, number) + "\n\n" + store.prompt(before.id, number + 1));
    }
    const Task task = ledger.apply(before.id, input::EndRound{ended, pane});
    const bool takes_prompt = task.state() == State::done || task.block() == Block::question;
    if (takes_prompt && task.has_follow_up()) {
        ledger.apply(task.id, input::QueueRound{RoundCause::follow_up});
    } else {
        workspaces::on_task_ended(ledger, task);
    }
}

void end_round(Ledger& ledger, const Task& task, event::Ended ended) {
    release_round(ledger, task, ended);
    if (accounts::judge_end(ledger, task, ended)) {
        later_rounds::add_continuation(ledger, task);
        ledger.apply(task.id, input::Park{ended.reason});
    } else {
        finish_round(ledger, task, ended);
    }
}

void store_file_piece(Store& store, TaskId task, const event::FilePiece& piece) {
    if (!is_inner_path(piece.name)) {
        throw Error("protocol_error", "it sent a file whose name leads outside");
    }
    if (piece.is_first) {
        store.drop_pieces(task, {Piece::file, piece.name});
    }
    store.add_piece(task, {Piece::file, piece.name}, to_hex(from_hex(piece.bytes)));
}

/// Stores the text that an event carries. A change belongs to the task whose workspace it is in.
void store_text(Ledger& ledger, const Task& task, const RoundEvent& event) {
    Store& store = ledger.store();
    const TaskId owner = task.workspace_owner();
    const auto takes_changes = [&] {
        if (task.traits().is_scratch) {
            return false;
        }
        const auto other = owner == task.id ? std::nullopt : store.task(owner);
        return owner == task.id ||
               (other && !other->live() && other->workspace && other->workspace->is_held());
    };
    if (const auto* output = std::get_if<event::Output>(&event)) {
        store.add_output(task.id, output->text);
    } else if (const auto* log = std::get_if<event::ServiceOutput>(&event)) {
        store.add_piece(task.id, {Piece::service, printable_line(clip(log->name, 64))}, log->text);
    } else if (const auto* piece = std::get_if<event::FilePiece>(&event)) {
        store_file_piece(store, task.id, *piece);
    } else if (const auto* talk = std::get_if<event::ConversationPiece>(&event)) {
        if (talk->is_first) {
            store.drop_pieces(task.id, Piece::conversation);
        }
        store.add_piece(task.id, Piece::conversation, to_hex(from_hex(talk->bytes)));
    } else if (const auto* patch = std::get_if<event::Patch>(&event);
               patch != nullptr && takes_changes()) {
        store.add_piece(owner, Piece::diff, patch->text);
    } else if (const auto* changed = std::get_if<event::Changed>(&event);
               changed != nullptr && takes_changes()) {
        store.drop_pieces(owner, Piece::diff);
        if (owner != task.id) {
            ledger.apply(owner, input::Collect{*changed});
        }
    }
}

void apply_event(Ledger& ledger, const Task& task, const input::Report& report) {
    audit::report(ledger, task, report.event);
    store_text(ledger, task, report.event);
    ledger.apply(task.id, report);
    if (std::holds_alternative<event::Asked>(report.event)) {
        ledger.note_request();
    }
    // Of an agent with a provider, only the gateway's word counts.
    if (const auto* spent = std::get_if<event::Spent>(&report.event);
        spent != nullptr && !task.setup->provider) {
        Usage usage = spent->usage.within_reason();
        usage.take_back_unpriced(spent->usage, task.usage.value_or(Usage{}));
        accounts::charge(ledger, task.id, {{}, clip(spent->model, 200), usage});
    }
}

/// A round that this head has queued, and that a newer copy of its database already started.
bool adopt(Ledger& ledger, const frame::Hello& hello, const std::string& machine,
           const Task& task) {
    const Flock* flock = ledger.config().find_flock(task.flock);
    if (!task.awaits_machine() || flock == nullptr || !flock->members.contains(machine)) {
        return false;
    }
    const Placement placement{hello.instance, ledger.config().machine(machine).address.place()};
    ledger.apply(task.id, input::Place{machine, task.lease, placement, task.setup});
    return true;
}

void follow_again(Ledger& ledger, const Task& task) {
    const std::string& machine = task.host();
    const std::string& launch = task.round.launch;
    ledger.send(machine, frame::Follow{launch, task.round.seq});
    if (task.stopping() || task.placement()->halt || task.placement()->interrupted_for) {
        return ledger.send(machine, frame::Tell{launch, order::Stop{}});
    }
    for (const auto& approval : task.approvals()) {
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
        if (const auto found = task_placed_on(ledger, machine, launch)) {
            if (found->placement()->stranded || found->setup->provider) {
                ledger.apply(found->id, input::Reconnect{});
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
    ledger.record_machine(EventType::machine_connected, machine);
}

void on_report(Ledger& ledger, const std::string& machine, const frame::Report& report) {
    const auto task = task_placed_on(ledger, machine, report.launch);
    if (!task) {
        throw Error("protocol_error", "it spoke of {:.40}, which is not its task", report.launch);
    }
    if (report.seq != task->round.seq + 1) {
        throw Error("protocol_error", "it sent event {} of {} after event {}", report.seq,
                    task_name(task->id), task->round.seq);
    }
    if (const auto* ended = std::get_if<event::Ended>(&report.event)) {
        return end_round(ledger, *task, *ended);
    }

    const input::Progress progress{report.seq, cost_of(report.event)};
    const std::int64_t bytes = task->round.bytes + progress.cost;
    if (bytes <= kMaxRoundBytes) {
        return apply_event(ledger, *task, {progress, report.event});
    }
    ledger.apply(task->id, progress);
    if (!task->finished()) {
        ledger.apply(task->id, input::Finish{EndState::failed,
                                             "its machine sent more than a round may hold"});
    } else if (bytes > 2 * kMaxRoundBytes) {
        throw Error("protocol_error", "it goes on about {}, which it was told to stop",
                    task_name(task->id));
    }
}

void on_gone(Ledger& ledger, const std::string& machine, const frame::Gone& gone) {
    auto task = task_placed_on(ledger, machine, gone.launch);
    if (!task) {
        if (ledger.board().state_of(machine).orphans.contains(gone.launch)) {
            ledger.machine(machine).orphans.erase(gone.launch);
        }
        return;
    }
    const Placement& placement = *task->placement();
    // The same runner folder has no claim, so the start never arrived: it may be routed afresh.
    if (!gone.claimed && task->state() == State::starting &&
        placement.instance == ledger.board().state_of(machine).instance) {
        ledger.apply(task->id, input::TakeBack{});
        return;
    }
    // Another computer's word says nothing of the one that has the round.
    const Machine* now = ledger.config().find_machine(machine);
    if (!gone.claimed && now != nullptr && now->address.place() != placement.endpoint) {
        ledger.apply(task->id, input::Strand{});
        if (!task->finished()) {
            return;
        }
    }
    end_round(ledger, *task, {.how = Ending::failed, .reason = gone.reason, .is_outage = true});
}

}  // namespace

std::optional<Task> task_placed_on(const Ledger& ledger, const std::string& machine,
                                   const std::string& launch) {
    auto task = task_of(ledger, launch);
    return task && task->placed() && task->is_on(machine) ? task : std::nullopt;
}

void on_frame(Ledger& ledger, const std::string& machine, const MachineFrame& frame) {
    const bool greeted = ledger.board().state_of(machine).channel == Channel::connected;
    if (greeted == std::holds_alternative<frame::Hello>(frame)) {
        throw Error("protocol_error", "it did not say hello first, and only once");
    }
    std::visit(Overloaded{
                   [&](const frame::Hello& hello) { on_hello(ledger, machine, hello); },
                   [&](const frame::Report& report) { on_report(ledger, machine, report); },
                   [&](const frame::Tail& tail) {
                       if (const auto task = task_placed_on(ledger, machine, tail.launch)) {
                           ledger.store().set_tail(task->id, tail.text);
                       }
                   },
                   [&](const frame::Gone& gone) { on_gone(ledger, machine, gone); },
                   [](const frame::Question&) {},  // Changes nothing; the API answers it.
                   [&](const frame::WorkspaceReply& answer) {
                       workspaces::on_reply(ledger, machine, answer);
                   },
                   [&](const frame::Reading& reading) {
                       if (const auto task = task_placed_on(ledger, machine, reading.launch)) {
                           ledger.set_gauge(task->id, reading.gauge);
                       }
                   },
                   [&](const frame::Pong& pong) {
                       if (pong.room) {
                           ledger.set_room(machine, *pong.room);
                       }
                       workspaces::on_pong(ledger, machine);
                   },
                   [&](const frame::Examined& examined) {
                       const Time at = std::clamp(examined.at, Time(),
                                                  ledger.now() + std::chrono::days(100'000));
                       ledger.machine(machine).examined = examined;
                       ledger.machine(machine).clock_lead =
                           std::chrono::duration_cast<Seconds>(at - ledger.now());
                       ledger.set_room(machine, examined.room);
                   },
                   [](const auto&) {},  // Screens, and the gateway's streams.
               },
               frame);
}

void on_machine_gone(Ledger& ledger, const Task& task, const std::string& why) {
    if (task.placed()) {
        const event::Ended ended{.how = Ending::failed, .reason = why, .is_outage = true};
        release_round(ledger, task, ended);
        finish_round(ledger, task, ended);
    }
    // The end of a round may lead to another, such as after a check that had failed.
    if (ledger.task(task.id).live()) {
        ledger.apply(task.id, input::Finish{EndState::failed, why});
    }
}

void on_link_down(Ledger& ledger, const std::string& machine, Channel channel,
                  const std::string& why) {
    MachineState& state = ledger.machine(machine);
    const Channel before = std::exchange(state.channel, channel);
    state.error = why;
    state.installing.reset();
    ++state.failures;
    if (before != channel) {
        ledger.record_machine(EventType::machine_lost, machine);
    }
}

}  // namespace pastor
