#include "runner/keeper/assignment.hpp"

#include "core/base/json.hpp"
#include "core/base/memory_file.hpp"
#include "core/base/sockets.hpp"

namespace pastor {

bool send_assignment(int keeper, const RoundFolder& folder, const Plan& plan) {
    const Packet where{folder.path, listen_at(folder.socket())};
    // In a file, so that no plan is too long to send without waiting for its reader.
    const Packet what{"plan", file_in_memory(json_line(plan))};
    try {
        send_packet(keeper, where);
        send_packet(keeper, what);
        return true;
    } catch (const Error&) {
        return false;
    }
}

std::optional<Assignment> receive_assignment(int socket) {
    Packet where = receive_packet(socket);
    const Packet what = receive_packet(socket);
    if (!where.descriptor || !what.descriptor) {
        return std::nullopt;
    }
    const std::string plan = read_all(what.descriptor.get(), kMaxRequestBytes, "the plan");
    return Assignment{{where.bytes}, parse_json(plan).get<Plan>(), std::move(where.descriptor)};
}

}  // namespace pastor
