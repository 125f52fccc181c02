#include "head/server/links.hpp"

#include <sys/resource.h>

#include "head/gateway/gateway.hpp"
#include "head/log/log.hpp"
#include "head/state/leases.hpp"
#include "head/state/planning.hpp"
#include "head/state/reports.hpp"

namespace pastor {
namespace {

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

bool is_never_stored(const MachineFrame& frame) {
    return Gateway::takes(frame) || std::holds_alternative<frame::Painted>(frame);
}

}  // namespace

Links::Links(Loop& loop, Ledger& ledger, const Places& places, const Runners* runners,
             Handlers handlers)
    : loop_(loop),
      ledger_(ledger),
      local_runner_(places.local_runner()),
      runners_(runners),
      handlers_(std::move(handlers)),
      drivers_(loop, ledger, places.pools(), {handlers_.transaction, [this](const Lease& lease) {
                                                  return withheld_from(lease);
                                              }}) {}

void Links::match_config() {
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
            remove(name);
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
            add(machine.name, machine.address);
        }
    }
}

bool Links::has_lost_lease(const std::string& name) const {
    const Leases& leases = ledger_.board().leases;
    return leased_.contains(name) &&
           (!leases.contains(name) || leases.at(name).state != Lease::State::created);
}

void Links::match_leases() {
    for (const auto& name : Strings(leased_.begin(), leased_.end())) {
        if (has_lost_lease(name)) {
            remove(name);
        }
    }
    try {
        for (const auto& [name, lease] : ledger_.board().leases) {
            if (lease.state == Lease::State::created && !leased_.contains(name)) {
                add(name, drivers_.address_of(lease));
                leased_.insert(name);
            }
        }
    } catch (const std::exception& failure) {
        log_line(failure.what());
        match_leases_after(Seconds(5));
    }
    drivers_.catch_up();
}

void Links::match_leases_after(std::chrono::milliseconds delay) {
    if (!match_leases_.pending()) {
        match_leases_.set(delay, [this] { match_leases(); });
    }
}

void Links::send(const std::string& machine, const HeadFrame& frame) {
    if (const auto link = links_.find(machine); link != links_.end()) {
        link->second.send(frame);
    }
}

void Links::hurry(const std::string& machine) {
    if (const auto link = links_.find(machine); link != links_.end()) {
        link->second.hurry();
    }
}

Strings Links::withheld_from(const Lease& lease) const {
    Strings names = withheld_;
    if (const auto* nomad = std::get_if<driver::Nomad>(&lease.terms.driver)) {
        std::erase(names, nomad->token_env);
    }
    return names;
}

void Links::add(const std::string& name, const Address& address) {
    const auto received = [this, name] {
        if (with_frames_.empty()) {
            loop_.post([this] { process_frames(); });
        }
        with_frames_.push_back(name);
    };
    const auto down = [this, name](const std::exception& why) {
        on_down(name, code_of(why) == "unsupported" ? Channel::unsupported : Channel::lost,
                why.what());
    };
    const auto installing = [this, name](int percent) {
        in_background([&] { ledger_.machine(name).installing = percent; });
    };
    const auto withheld = [this, name] {
        const auto lease = ledger_.board().leases.find(name);
        return lease != ledger_.board().leases.end() ? withheld_from(lease->second) : withheld_;
    };
    const bool local = address.kind == Address::Kind::local;
    const std::string claims = claims_name(ledger_.store().meta("head_id").value(), name);
    ledger_.machine(name).channel = Channel::connecting;
    ledger_.machine(name).error.reset();
    links_.try_emplace(
        name, loop_, dials_, address, *runners_,
        Bootstrap::Target{local ? local_runner_ : fs::path(), claims, address.runner_dir},
        ledger_.config().request_timeout,
        MachineLink::Handlers{received, down, withheld, installing});
}

void Links::remove(const std::string& name) {
    handlers_.closed(name);
    links_.erase(name);
    leased_.erase(name);
}

/// All that came in one turn of the loop shares a transaction, and so a wait for the disk.
void Links::process_frames() {
    std::vector<Batch> burst;
    for (auto& name : std::exchange(with_frames_, {})) {
        const auto link = links_.find(name);
        auto frames = link != links_.end() ? link->second.take_frames() : decltype(Batch::frames){};
        if (!frames.empty() && !has_lost_lease(name)) {
            burst.push_back({std::move(name), std::move(frames)});
        }
    }
    bool is_stored = false;
    try {
        if (burst.size() > 1) {
            store(burst);
            is_stored = true;
        }
    } catch (const std::exception&) {
        // One at a time, then, so that only a machine that is at fault is dropped.
    }
    for (const Batch& batch : burst) {
        if (!is_stored && has_lost_lease(batch.machine)) {
            continue;
        }
        MachineLink& link = links_.at(batch.machine);
        try {
            if (!is_stored) {
                store({&batch, 1});
            }
            for (const auto& frame : batch.frames) {
                handlers_.pass_on(batch.machine, frame);
            }
            if (std::holds_alternative<frame::Hello>(batch.frames.front())) {
                log_line(batch.machine + " is connected");
            }
            link.mark_processed();
        } catch (const std::exception& failure) {
            link.drop(failure);
        }
    }
}

void Links::store(std::span<const Batch> burst) {
    const auto needs_storing = [&](const Batch& batch) {
        return !std::all_of(batch.frames.begin(), batch.frames.end(), is_never_stored) ||
               ledger_.board().state_of(batch.machine).channel != Channel::connected;
    };
    if (std::none_of(burst.begin(), burst.end(), needs_storing)) {
        return;
    }
    handlers_.transaction([&] {
        for (const auto& [machine, frames] : burst) {
            if (std::holds_alternative<frame::Hello>(frames.front())) {
                ledger_.machine(machine).carrier = links_.at(machine).carrier();
            }
            for (const auto& frame : frames) {
                handlers_.store(machine, frame);
            }
        }
    });
}

void Links::on_down(const std::string& machine, Channel channel, const std::string& why) {
    handlers_.closed(machine);
    if (ledger_.board().state_of(machine).error != why) {
        log_line(fmt::format("{} is not connected: {}", machine, why));
    }
    in_background([&] {
        on_link_down(ledger_, machine, channel, why);
        leases::on_link_down(ledger_, machine, why);
    });
    // The link is down, even if that could not be stored.
    ledger_.machine(machine).channel = channel;
    ledger_.machine(machine).error = why;
}

void Links::in_background(const Callback& work) const {
    log_failure([&] { handlers_.transaction(work); });
}

}  // namespace pastor
