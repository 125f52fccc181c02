#include "head/server/head.hpp"

#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

#include "head/events/log.hpp"
#include "head/log/log.hpp"
#include "head/state/accounts.hpp"
#include "head/state/dispatch.hpp"
#include "head/state/leases.hpp"
#include "head/state/planning.hpp"
#include "head/state/reports.hpp"
#include "head/streams/programs.hpp"

namespace pastor {

namespace {

constexpr std::chrono::milliseconds kLeadOfStart{20};
/// In events. The memory that such a one has used is given back to the system.
constexpr std::size_t kLargeTransaction = 1000;
/// At a file that is being saved.
constexpr std::chrono::milliseconds kLookAgain{40};

/// No more than is needed, since tasks on this computer inherit the limit.
void make_room_for_links(const Config& config) {
    constexpr rlim_t kForEachLink = 8;  // One, but before Linux 5.9 and for its streams.
    rlim_t needed = 512;
    for (const Machine& machine : config.machines) {
        needed += kForEachLink * (machine.pool ? machine.max_agents : 1);
    }
    if (rlimit files{}; ::getrlimit(RLIMIT_NOFILE, &files) == 0 && files.rlim_cur < needed) {
        files.rlim_cur = std::min(needed, files.rlim_max);
        ::setrlimit(RLIMIT_NOFILE, &files);
    }
}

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
        match_links_to_leases();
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
    for (const auto& [machine, frame] : effects.frames) {
        to_link_(machine, frame);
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
    if (effects.leases_changed && !match_leases_.pending()) {
        // A task that a warm machine has just been sent starts before its replacement is made.
        match_leases_.set(effects.frames.empty() ? Seconds(0) : kLeadOfStart,
                          [this] { match_links_to_leases(); });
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
    try {
        transaction(work);
    } catch (const std::exception& failure) {
        log_line(failure.what());
    }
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
        if (const auto link = links_.find(machine); link != links_.end()) {
            link->second.hurry();
        }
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
        match_links_to_config();
        wake_forwarders();
        pruner_.follow_retention();
        background_transaction([] {});
    }
}

void Head::match_links_to_config() {
    const Config& config = ledger_.config();
    make_room_for_links(config);
    // A link that is a process of the head's has inherited any variable that was no key until now.
    const Strings keys = secret_variables(config);
    const bool has_new_keys = std::exchange(withheld_, keys) != keys;
    for (const auto& name : keys_of(links_)) {
        // A machine that has left the config keeps its link for as long as it has tasks.
        const Machine* machine = config.find_machine(name);
        if (machine != nullptr
                ? machine->address != links_.at(name).address() ||
                      (has_new_keys && machine->address.kind != Address::Kind::ssh)
                : !leased_.contains(name) && ledger_.board().index.placed_on(name).empty()) {
            remove_link(name);
            ledger_.machine(name).channel = Channel::lost;
        }
    }
    for (const auto& machine : config.machines) {
        if (machine.address.kind == Address::Kind::pull) {
            ledger_.machine(machine.name).channel = Channel::unsupported;
            ledger_.machine(machine.name).error = "pull machines are not supported; use ssh";
        } else if (machine.pool) {
            MachineState& state = ledger_.machine(machine.name);
            state.channel = Channel::connected;
            state.carrier = kind_of(machine.pool->driver);
            state.retry_at = {};  // The edit may be the fix.
        } else if (const auto link = links_.find(machine.name); link != links_.end()) {
            link->second.set_timeout(config.request_timeout);
        } else {
            add_link(machine.name, machine.address);
        }
    }
}

void Head::match_links_to_leases() {
    const Leases& leases = ledger_.board().leases;
    for (const auto& name : Strings(leased_.begin(), leased_.end())) {
        if (!leases.contains(name) || leases.at(name).state != Lease::State::created) {
            remove_link(name);
        }
    }
    try {
        for (const auto& [name, lease] : leases) {
            if (lease.state == Lease::State::created && !leased_.contains(name)) {
                add_link(name, drivers_.address_of(lease));
                leased_.insert(name);
            }
        }
    } catch (const std::exception& failure) {
        log_line(failure.what());
        match_leases_.set(Seconds(5), [this] { match_links_to_leases(); });
    }
    drivers_.catch_up();
}

Strings Head::withheld_from(const Lease& lease) const {
    Strings names = withheld_;
    if (const auto* nomad = std::get_if<driver::Nomad>(&lease.terms.driver)) {
        std::erase(names, nomad->token_env);
    }
    return names;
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

void Head::remove_link(const std::string& name) {
    drop_streams(name);
    links_.erase(name);
    leased_.erase(name);
}

void Head::on_frames(const std::string& machine, const std::vector<MachineFrame>& frames) {
    const bool greeting = std::holds_alternative<frame::Hello>(frames.front());
    const Leases& leases = ledger_.board().leases;
    if (leased_.contains(machine) &&
        (!leases.contains(machine) || leases.at(machine).state != Lease::State::created)) {
        return;  // Its link is about to go.
    }
    // Streams and screens need no transaction, and so wait for no disk.
    const auto passes = [](const MachineFrame& frame) {
        return Gateway::takes(frame) || std::holds_alternative<frame::Painted>(frame);
    };
    if (!std::all_of(frames.begin(), frames.end(), passes) ||
        ledger_.board().state_of(machine).channel != Channel::connected) {
        transaction([&] {
            if (greeting) {
                ledger_.machine(machine).carrier = links_.at(machine).carrier();
            }
            for (const auto& frame : frames) {
                on_frame(ledger_, machine, frame);
                leases::on_frame(ledger_, machine, frame);
                if (const auto* question = std::get_if<frame::Question>(&frame)) {
                    answer_question(ledger_, config_, jobs_, machine, *question);
                }
            }
        });
    }
    for (const auto& frame : frames) {
        gateway_.on_frame(machine, frame);
        streams_.on_frame(machine, frame);
        if (const auto* painted = std::get_if<frame::Painted>(&frame)) {
            screens_.on_painted(machine, *painted);
            pump_clients();
        }
    }
    if (greeting) {
        log_line(machine + " is connected");
    }
}

void Head::add_link(const std::string& name, const Address& address) {
    const auto received = [this, name](const std::vector<MachineFrame>& frames) {
        on_frames(name, frames);
    };
    const auto down = [this, name](const std::exception& why) {
        link_down(name, code_of(why) == "unsupported" ? Channel::unsupported : Channel::lost,
                  why.what());
    };
    const auto installing = [this, name](int percent) {
        background_transaction([&] { ledger_.machine(name).installing = percent; });
    };
    const auto withheld = [this, name] {
        const auto lease = ledger_.board().leases.find(name);
        return lease != ledger_.board().leases.end() ? withheld_from(lease->second) : withheld_;
    };
    const bool local = address.kind == Address::Kind::local;
    ledger_.machine(name).channel = Channel::connecting;
    ledger_.machine(name).error.reset();
    links_.try_emplace(name, loop_, dials_, address, *runners_,
                       Bootstrap::Target{local ? places_.local_runner() : fs::path(),
                                         claims_name(id_, name), address.runner_dir},
                       ledger_.config().request_timeout,
                       MachineLink::Handlers{received, down, withheld, installing});
}

void Head::link_down(const std::string& machine, Channel channel, const std::string& why) {
    drop_streams(machine);
    if (ledger_.board().state_of(machine).error != why) {
        log_line(fmt::format("{} is not connected: {}", machine, why));
    }
    background_transaction([&] {
        on_link_down(ledger_, machine, channel, why);
        leases::on_link_down(ledger_, machine, why);
    });
    // The link is down, even if that could not be stored.
    ledger_.machine(machine).channel = channel;
    ledger_.machine(machine).error = why;
}

}  // namespace pastor
