#include "head/pools/drivers.hpp"

#include "core/base/places.hpp"
#include "core/base/process.hpp"
#include "head/log/log.hpp"
#include "head/state/leases.hpp"
#include "transport/pools/folder.hpp"

namespace pastor {
namespace {

constexpr Seconds kLongestRetry{300};
constexpr std::size_t kKeptOutput = 4096;

}  // namespace

Drivers::Drivers(Loop& loop, Ledger& ledger, fs::path folder, Handlers handlers)
    : loop_(loop), ledger_(ledger), folder_(std::move(folder)), handlers_(std::move(handlers)) {}

Address Drivers::address_of(const Lease& lease) const {
    const pools::Folder folder{folder_ / lease.name};
    folder.lay_out(lease);
    Address address;
    address.kind = Address::Kind::command;
    address.command = {sibling_program("pastor-pool"), "connect", folder.path};
    return address;
}

void Drivers::catch_up() {
    const Leases leases = ledger_.board().leases;
    std::erase_if(steps_, [&](const auto& entry) {
        return !entry.second.stream && !leases.contains(entry.first);
    });
    for (const auto& [name, lease] : leases) {
        if (lease.state == Lease::State::created) {
            continue;
        }
        if (Step& step = steps_.try_emplace(name, loop_).first->second;
            !step.stream && !step.retry.pending()) {
            start(lease, step);
        }
    }
}

void Drivers::start(const Lease& lease, Step& step) {
    step.state = lease.state;
    step.output.clear();
    try {
        const pools::Folder folder{folder_ / lease.name};
        folder.lay_out(lease);
        Pipe output = make_pipe();
        Spawn request{{sibling_program("pastor-pool"),
                       lease.state == Lease::State::creating ? "create" : "destroy", folder.path}};
        request.descriptors = {-1, -1, output.write.get()};
        for (const auto& secret : handlers_.withheld(lease)) {
            request.environment.erase(secret);
        }
        step.child = spawn(request);
        const auto on_data = [&step](std::string_view bytes) {
            step.output = last_chars(step.output += bytes, kKeptOutput);
        };
        const auto ended = [this, &step, name = lease.name] {
            const int status = wait_for(step.child);
            const std::string said(trim(step.output));
            finish(name, status == 0 ? std::nullopt
                                     : std::optional(said.empty() ? describe_exit(status) : said));
        };
        step.stream.emplace(loop_, std::move(output.read), Stream::Handlers{on_data, ended});
    } catch (const std::exception& failure) {
        finish(lease.name, failure.what());
    }
}

void Drivers::finish(const std::string& name, const std::optional<std::string>& failure) {
    Step& step = steps_.at(name);
    step.stream.reset();
    const auto again = [&] {
        step.retry.set(step.back_off, [this] { catch_up(); });
        step.back_off = std::min(2 * step.back_off, kLongestRetry);
    };
    const bool was_creating = step.state == Lease::State::creating;
    if (failure) {
        log_line(fmt::format("{} could not be {}: {}", name, was_creating ? "made" : "destroyed",
                             *failure));
    }
    if (failure && !was_creating) {
        again();
    }
    const auto lease = ledger_.board().leases.find(name);
    if (lease == ledger_.board().leases.end() || lease->second.state != step.state) {
        return again();  // A person has given it up meanwhile.
    }
    try {
        handlers_.transaction([&] {
            if (was_creating) {
                leases::on_created(ledger_, name, failure);
            } else {
                leases::on_destroyed(ledger_, name, failure);
            }
        });
    } catch (const std::exception& unstored) {
        log_line(unstored.what());
        again();  // A second `create` refuses, and so has the machine destroyed.
    }
}

}  // namespace pastor
