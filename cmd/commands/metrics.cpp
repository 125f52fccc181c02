#include "cmd/cli/output.hpp"
#include "cmd/commands/commands.hpp"
#include "cmd/web/server.hpp"
#include "core/api/head.hpp"

namespace pastor::cli {
namespace {

void metrics(const Invocation& call) {
    const auto read = [&] {
        return std::string(call.head.call(api::Metrics{}, IfDown::read_store));
    };
    const auto port = call.port("--port");
    if (!port) {
        return print(read());
    }
    WebServer server(*port, [&](WebExchange& exchange) {
        exchange.request().target == "/metrics"
            ? exchange.answer(200, "text/plain; version=0.0.4; charset=utf-8", read())
            : exchange.answer(404, "text/plain", "there is only /metrics\n");
    });
    print(server.address() + "/metrics\n");
    server.run();
}

}  // namespace

Command metrics_command() {
    return {"metrics",
            "Print the head's figures for Prometheus, or serve them",
            "pastor metrics --port 9477",
            {{"--port PORT", "Serve /metrics there, on 127.0.0.1"}},
            metrics};
}

}  // namespace pastor::cli
