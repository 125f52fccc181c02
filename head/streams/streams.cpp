#include "head/streams/streams.hpp"

#include "core/base/overloaded.hpp"
#include "head/state/reports.hpp"

namespace pastor {

void HeadStreams::open(const std::string& machine, const frame::Open& open) {
    auto& own = carried_[machine];
    if (own.contains(open.stream) || own.size() >= kMostStreams) {
        throw Error("protocol_error", "it opened a stream twice, or too many");
    }
    try {
        const auto task = task_placed_on(ledger_, machine, open.launch);
        if (!task || task->finished()) {
            throw Error("refused", "its task is over");
        }
        const auto slash = open.to.find('/');
        StreamRequest request{*task, slash == std::string::npos ? "" : open.to.substr(0, slash),
                              open.to.substr(slash + 1)};
        if (open.to == kRepoStream) {  // From a keeper of an earlier release.
            std::swap(request.kind, request.subject);
        }
        request.others = std::count_if(own.begin(), own.end(), [&](const auto& other) {
            return other.second.launch == open.launch && other.second.kind == request.kind;
        });
        StreamServer server = serve_(request);
        Carried& carried = own[open.stream];
        carried.launch = open.launch;
        carried.kind = request.kind;
        carried.owner = std::move(server.owner);
        carry(machine, open.stream, std::move(server.socket));
    } catch (const Error& refusal) {
        send_(machine,
              frame::Flow{open.stream, fmt::format("{} {}\n", refusal.code(), refusal.what())});
        send_(machine, frame::Shut{open.stream});
    }
}

void HeadStreams::carry(const std::string& machine, std::int64_t stream, Fd socket) {
    Carried& carried = carried_.at(machine).at(stream);
    const auto on_data = [this, machine, stream, &carried](std::string_view bytes) {
        if (!carried.is_shut) {
            carried.socket->pause((carried.sent += std::ssize(bytes)) >= kHeadStreamWindow);
            send_(machine, frame::Flow{stream, std::string(bytes)});
        }
    };
    const auto ended = [this, machine, stream, &carried] {
        if (carried.kind == kPortStream && !carried.socket->has_hung_up()) {
            return send_(machine, frame::Shut{stream, true});
        }
        send_(machine, frame::Shut{stream});
        carried_[machine].erase(stream);
    };
    carried.socket.emplace(
        loop_, std::move(socket),
        Stream::Handlers{on_data, ended, [this, machine, stream] { settle(machine, stream); }});
}

void HeadStreams::settle(const std::string& machine, std::int64_t stream) {
    Carried& carried = carried_.at(machine).at(stream);
    if (carried.socket->unwritten() > 0) {
        return;
    }
    if (carried.is_shut) {
        carried_.at(machine).erase(stream);
    } else if (carried.owed >= kHeadStreamWindow / 4) {
        send_(machine, frame::Credit{stream, std::exchange(carried.owed, 0)});
    }
}

void HeadStreams::on_frame(const std::string& machine, const MachineFrame& frame) {
    const auto find = [&](std::int64_t stream) -> Carried* {
        const auto own = carried_.find(machine);
        return own != carried_.end() && own->second.contains(stream) ? &own->second.at(stream)
                                                                     : nullptr;
    };
    const auto opened = [&](const frame::Open& wanted) {
        if (!wanted.to.empty()) {
            open(machine, wanted);
        }
    };
    const auto flowed = [&](const frame::Flow& flow) {
        if (Carried* carried = find(flow.stream)) {
            if ((carried->owed += std::ssize(flow.bytes)) > 2 * kHeadStreamWindow) {
                throw Error("protocol_error", "it sent more than it had credit for");
            }
            if (carried->kind == kPortStream && carried->socket->has_hung_up()) {
                send_(machine, frame::Shut{flow.stream});
                carried->is_shut = true;
            }
            carried->socket->write(flow.bytes);
            settle(machine, flow.stream);
        }
    };
    const auto credited = [&](const frame::Credit& credit) {
        if (Carried* carried = find(credit.stream)) {
            carried->sent -= std::clamp<std::int64_t>(credit.bytes, 0, carried->sent);
            carried->socket->pause(carried->sent >= kHeadStreamWindow);
        }
    };
    const auto shut = [&](const frame::Shut& ended) {
        if (Carried* carried = find(ended.stream)) {
            carried->is_shut = true;
            carried->socket->pause(false);
            settle(machine, ended.stream);
        }
    };
    std::visit(Overloaded{opened, flowed, credited, shut, [](const auto&) {}}, frame);
}

}  // namespace pastor
