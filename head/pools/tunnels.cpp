#include "head/pools/tunnels.hpp"

#include <csignal>

#include "core/base/overloaded.hpp"
#include "core/base/places.hpp"
#include "core/base/process.hpp"
#include "core/base/sockets.hpp"
#include "head/state/planning.hpp"
#include "head/state/reports.hpp"

namespace pastor {
namespace {

/// As many as a sandbox's proxy takes.
constexpr std::size_t kMostTunnels = 128;

}  // namespace

Tunnels::Tunnel::~Tunnel() {
    if (child > 0) {
        ::kill(-child, SIGKILL);
        wait_for(child);
    }
}

Tunnels::Tunnels(Loop& loop, Ledger& ledger, fs::path folder, Send send)
    : loop_(loop), ledger_(ledger), folder_(std::move(folder)), send_(std::move(send)) {}

Strings Tunnels::program_for(const std::string& machine, const frame::Open& open) {
    const auto task = task_placed_on(ledger_, machine, open.launch);
    if (!task || task->finished() || !task->lease) {
        throw Error("refused", "its task is over");
    }
    const auto& own = tunnels_[machine];
    if (own.size() >= kMostTunnels) {
        throw Error("runtime_error", "a task may have {} connections at once", kMostTunnels);
    }
    const std::string runner = sibling_program("pastor-runner");
    if (open.to == kRepoStream) {
        const bool is_sending = std::any_of(
            own.begin(), own.end(), [](const auto& entry) { return entry.second.carries_repo; });
        if (!gets_repo_from_head(ledger_.board(), *task) || task->state() != State::starting ||
            is_sending) {
            throw Error("refused", "the head sends a repo only as its task starts");
        }
        return {runner, "seed", folder_ / machine, task->request.repo.value(),
                task->request.ref.value_or("")};
    }
    const Containment& containment = task->setup->containment;
    if (containment.level != Isolation::vm || !HostPort::parse(open.to)) {
        throw Error("refused", "the head connects only a VM, and only to a host");
    }
    Strings argv{runner, "reach", open.to};
    for (const Strings* hosts : {&containment.sandbox.network, &task->placement()->opened}) {
        argv.insert(argv.end(), hosts->begin(), hosts->end());
    }
    return argv;
}

void Tunnels::open(const std::string& machine, const frame::Open& open) {
    const std::int64_t id = open.stream;
    if (tunnels_[machine].contains(id)) {
        throw Error("protocol_error", "it opened a stream twice");
    }
    try {
        Spawn request{program_for(machine, open)};
        auto [near, far] = make_socket_pair();
        request.descriptors = {far.get(), far.get(), -1};
        const pid_t child = spawn(request);
        Tunnel& tunnel = tunnels_[machine][id];
        tunnel.child = child;
        tunnel.carries_repo = open.to == kRepoStream;
        const auto on_data = [this, machine, id, &tunnel](std::string_view bytes) {
            tunnel.socket->pause((tunnel.sent += std::ssize(bytes)) >= kHeadStreamWindow);
            send_(machine, frame::Flow{id, std::string(bytes)});
        };
        const auto ended = [this, machine, id] {
            send_(machine, frame::Shut{id});
            tunnels_[machine].erase(id);
        };
        tunnel.socket.emplace(
            loop_, std::move(near),
            Stream::Handlers{on_data, ended, [this, machine, id] { settle(machine, id); }});
    } catch (const Error& refusal) {
        send_(machine, frame::Flow{id, fmt::format("{} {}\n", refusal.code(), refusal.what())});
        send_(machine, frame::Shut{id});
    }
}

void Tunnels::settle(const std::string& machine, std::int64_t stream) {
    Tunnel& tunnel = tunnels_.at(machine).at(stream);
    if (tunnel.socket->unwritten() == 0 && tunnel.owed >= kHeadStreamWindow / 4) {
        send_(machine, frame::Credit{stream, std::exchange(tunnel.owed, 0)});
    }
}

void Tunnels::on_frame(const std::string& machine, const MachineFrame& frame) {
    const auto find = [&](std::int64_t stream) -> Tunnel* {
        const auto own = tunnels_.find(machine);
        return own != tunnels_.end() && own->second.contains(stream) ? &own->second.at(stream)
                                                                     : nullptr;
    };
    const auto opened = [&](const frame::Open& wanted) {
        if (!wanted.to.empty()) {
            open(machine, wanted);
        }
    };
    const auto flowed = [&](const frame::Flow& flow) {
        if (Tunnel* tunnel = find(flow.stream)) {
            if ((tunnel->owed += std::ssize(flow.bytes)) > 2 * kHeadStreamWindow) {
                throw Error("protocol_error", "it sent more than it had credit for");
            }
            tunnel->socket->write(flow.bytes);
            settle(machine, flow.stream);
        }
    };
    const auto credited = [&](const frame::Credit& credit) {
        if (Tunnel* tunnel = find(credit.stream)) {
            tunnel->sent -= std::clamp<std::int64_t>(credit.bytes, 0, tunnel->sent);
            tunnel->socket->pause(tunnel->sent >= kHeadStreamWindow);
        }
    };
    const auto shut = [&](const frame::Shut& ended) {
        if (find(ended.stream) != nullptr) {
            tunnels_[machine].erase(ended.stream);
        }
    };
    std::visit(Overloaded{opened, flowed, credited, shut, [](const auto&) {}}, frame);
}

}  // namespace pastor
