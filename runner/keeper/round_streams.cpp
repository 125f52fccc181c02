#include "runner/keeper/round_streams.hpp"

#include "core/base/json.hpp"
#include "core/base/sockets.hpp"
#include "runner/round/head_stream.hpp"
#include "runner/sandbox/tunnel.hpp"

namespace pastor {
namespace {

Fd connect_on_machine(int port) {
    for (const char* address : {"127.0.0.1", "::1"}) {
        try {
            ProxyRequest request{{address, port}, true, ""};
            return connect_checked(request, {}, true, {});
        } catch (const Error&) {
            // It may listen on the other.
        }
    }
    return {};
}

}  // namespace

RoundStreams::RoundStreams(Loop& loop, const Plan& plan, const RoundFolder& folder,
                           const RoundFolder& seen, Fd gateway)
    : folder_(folder) {
    if (gateway) {
        listeners_.emplace_back(loop, std::move(gateway), folder);
    }
    for (const auto& [name, server] : plan.mcp_servers) {
        if (server.on == McpServer::Place::head) {
            listeners_.emplace_back(loop, listen_at(seen.mcp_socket(name)), folder,
                                    fmt::format("{}/{}", kMcpStream, name));
        } else {
            write_file(seen.mcp_server(name), json_line(server));
        }
    }
}

void RoundStreams::hand_over() {
    for (StreamListener& listener : listeners_) {
        listener.hand_over();
    }
}

void RoundStreams::connect(const order::Connect& order, const Sandboxed* sandboxed) const {
    const Fd socket =
        sandboxed != nullptr ? sandboxed->connect(order.port) : connect_on_machine(order.port);
    const std::string to = fmt::format("{}/{}", kPortStream, order.token);
    if (socket) {
        hand_to_link(folder_.claims(), folder_.path.filename(), to, socket);
    } else {
        hand_to_link(folder_.claims(), folder_.path.filename(), to + "/closed",
                     make_socket_pair().first);
    }
}

}  // namespace pastor
