#include "head/server/head.hpp"

#include <malloc.h>
#include <unistd.h>

#include "head/events/log.hpp"
#include "head/log/log.hpp"
#include "head/state/accounts.hpp"
#include "head/state/dispatch.hpp"
#include "head/state/leases.hpp"
#include "head/state/reports.hpp"
#include "head/streams/programs.hpp"

namespace pastor {

namespace {

constexpr std::chrono::milliseconds kLeadOfStart{20};
/// In events. The memory that such a one has used is given back to the system.
constexpr std::size_t kLargeTransaction = 1000;
/// At a file that is being saved.
constexpr std::chrono::milliseconds kLookAgain{40};

}  // namespace

Head::Head(Loop& loop, Places places, const Runners* runners)
    : loop_(loop),
      places_(std::move(places)),
      runners_(runners),
      store_(places_.database()),
      ledger_(store_, current_time(),
              {{"config", places_.config},
               {"state", places_.state},
               {"data", places_.data},
               {"programs", sibling_program("").parent_path()}}),
      config_(places_.config, store_, saved_files_),
      jobs_(
          loop, places_, saved_files_, ledger_, [this](const Callback& work) { transaction(work); },
          online()) {
    record_events(ledger_);
    if (const auto task = task_around(::getpid(), id_); online() && task > 0) {
        throw Error("agent_refused", "inside {}, pastor cannot start the head", task_name(*task));
    }
    if (online()) {
        ledger_.transaction(current_time(), [&] { leases::on_head_start(ledger_); });
    }
    reload_config();
    if (online()) {
        background_transaction([&] { accounts::on_head_start(ledger_); });
        approver_.wake();
        links_.match_leases();
    }
}

void Head::admit(Fd socket) {
    ClientIdentity client = identity_at(socket.get(), id_);
    const auto where = std::make_shared<std::list<Client>::iterator>();
    *where = clients_.emplace(
        clients_.end(), loop_, std::move(socket),
        [this, client = std::move(client)](const Json& request, bool may_put_off) {
            return serve(request, client, may_put_off);
        },
        [this, where] {
            clients_.erase(*where);
            if (!online()) {
                loop_.stop();
            }
        });
}

void Head::shut_down() {
    for (auto& client : clients_) {
        client.interrupt(Error("daemon_not_running", "the head was stopped; its tasks run on"));
    }
    loop_.stop();
}

void Head::transaction(const std::function<void()>& work) {
    const Effects effects = ledger_.transaction(current_time(), [&] {
        work();
        if (online() && config_.usable()) {
            dispatch(ledger_);
        }
    });
    // It has committed, so nothing from here on may be taken for its failure.
    log_failure([&] { carry_out(effects); });
}

void Head::carry_out(const Effects& effects) {
    for (const auto& [machine, frame] : effects.frames) {
        links_.send(machine, frame);
        mcp_.on_sent(frame);
    }
    append_events(places_.events(), effects.events);
    if (effects.events.size() >= kLargeTransaction) {
        trim_.set({}, [] { ::malloc_trim(0); });
    }
    if (effects.audited) {
        wake_forwarders();
    }
    if (effects.outbox_changed) {
        jobs_.wake_outbox();
    }
    if (effects.threads_changed) {
        jobs_.wake_polls();
    }
    if (effects.asked) {
        approver_.wake();
    }
    if (effects.leases_changed) {
        // A task that a warm machine has just been sent starts before its replacement is made.
        links_.match_leases_after(effects.frames.empty() ? Seconds(0) : kLeadOfStart);
    }
    if (effects.keys_changed) {
        upstream_.keys.forget_all();
    }
    if (const auto next = ledger_.next_release(); std::exchange(release_at_, next) != next) {
        release_.set(next);
    }
    if (online()) {
        indexer_.wake();
    }
    pump_clients();
}

void Head::pump_clients() {
    for (auto& client : clients_) {
        client.pump();
    }
}

void Head::wake_forwarders() {
    to_syslog_.wake();
    to_url_.wake();
}

void Head::background_transaction(const std::function<void()>& work) {
    log_failure([&] { transaction(work); });
}

Client::Answer Head::serve(const Json& request, const ClientIdentity& client, bool may_put_off) {
    // A command typed right after an edit must see it, however late the watch may be.
    reload_config();
    if (may_put_off && (saved_files_.time_to_settle() || config_.awaits_first_reading())) {
        return {{}, {}, {}, {}, {}, kLookAgain};
    }
    Call call{request, ledger_, config_, jobs_, online(), client, &screens_, &pruner_, &forwards_};
    Json result;
    try {
        transaction([&] { result = handle(call); });
    } catch (const Error& refusal) {
        // A warning, such as that an edit has not taken effect, may be what explains it.
        call.warnings.insert(call.warnings.begin(), refusal.what());
        throw Error(refusal.code(), "{}", join(call.warnings, ". Note: "));
    }
    for (const auto& machine : call.wanted_machines) {
        links_.hurry(machine);
    }
    if (call.stop_head) {
        loop_.post([this] { shut_down(); });
    }
    return {std::move(result), std::move(call.warnings), std::move(call.feed), call.timeout,
            std::move(call.on_message)};
}

void Head::reload_config() {
    const std::string before = config_.error() != nullptr ? to_string(*config_.error()) : "";
    const std::int64_t revision = ledger_.revision();
    auto config = config_.refresh();
    if (online() && config_.error() != nullptr && to_string(*config_.error()) != before) {
        log_line(to_string(*config_.error()));
        ledger_.touch();
    }
    const bool changed = config.has_value();
    if (changed) {
        ledger_.set_config(std::move(*config));
    }
    if (config_.usable()) {
        jobs_.reload(changed);
    }
    if (const auto delay = saved_files_.time_to_settle(); delay && online()) {
        reload_.set(std::max<SavedFiles::Clock::duration>(*delay, kLookAgain),
                    [this] { reload_config(); });
    }
    if (online() && !changed && ledger_.revision() != revision) {
        pump_clients();
    }
    if (changed && online()) {
        links_.match_config();
        wake_forwarders();
        pruner_.follow_retention();
        background_transaction([] {});
    }
}

StreamServer Head::serve_stream(const StreamRequest& request) {
    if (request.kind == kRepoStream) {
        return serve_repo(ledger_.board(), places_.pools(), request);
    }
    if (request.kind == kChangeStream) {
        return serve_bundle(request, store_.start_bundle(request.task.id));
    }
    if (request.kind == kConversationStream) {
        return serve_bundle(request, store_.joined_pieces(request.task.id, Piece::conversation));
    }
    if (request.kind == kMcpStream) {
        return mcp_.serve(request);
    }
    return request.kind == kPortStream ? forwards_.serve(request) : serve_vm(request);
}

void Head::drop_streams(const std::string& machine) {
    gateway_.drop(machine);
    screens_.drop(machine);
    streams_.drop(machine);
}

void Head::store_frame(const std::string& machine, const MachineFrame& frame) {
    on_frame(ledger_, machine, frame);
    leases::on_frame(ledger_, machine, frame);
    if (const auto* question = std::get_if<frame::Question>(&frame)) {
        answer_question(ledger_, config_, jobs_, machine, *question);
    }
}

void Head::pass_frame_on(const std::string& machine, const MachineFrame& frame) {
    gateway_.on_frame(machine, frame);
    streams_.on_frame(machine, frame);
    if (const auto* painted = std::get_if<frame::Painted>(&frame)) {
        screens_.on_painted(machine, *painted);
        pump_clients();
    }
}

}  // namespace pastor
