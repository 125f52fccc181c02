#include "head/gateway/gateway.hpp"

#include "core/base/error.hpp"
#include "core/base/overloaded.hpp"
#include "head/gateway/exchange.hpp"

namespace pastor {
namespace {

/// Of requests from one machine at once.
constexpr std::size_t kMostHeldBytes = 256 << 20;

}  // namespace

Gateway::Gateway(Upstream& upstream, Send send)
    : upstream_(upstream), send_(std::move(send)), sweep_(upstream.loop) {}

Gateway::~Gateway() = default;

bool Gateway::takes(const MachineFrame& frame) {
    return std::holds_alternative<frame::Open>(frame) ||
           std::holds_alternative<frame::Flow>(frame) ||
           std::holds_alternative<frame::Credit>(frame) ||
           std::holds_alternative<frame::Shut>(frame);
}

Exchange* Gateway::find(const std::string& machine, std::int64_t stream) {
    const Exchanges& own = exchanges_[machine];
    const auto found = own.find(stream);
    return found != own.end() ? found->second.get() : nullptr;
}

void Gateway::open(const std::string& machine, const frame::Open& open) {
    Exchanges& own = exchanges_[machine];
    if (own.size() >= kMostStreams || own.contains(open.stream)) {
        throw Error("protocol_error", "it opened a stream twice, or more than {}", kMostStreams);
    }
    const auto reply = [this, machine, id = open.stream](std::string bytes) {
        send_(machine, frame::Flow{id, std::move(bytes)});
    };
    const auto over = [this, machine, id = open.stream] {
        send_(machine, frame::Shut{id});
        spent_.push_back(std::move(exchanges_[machine].extract(id).mapped()));
        sweep_.set({}, [this] { spent_.clear(); });
    };
    own[open.stream] = std::make_unique<Exchange>(upstream_, machine, clip(open.launch, 80),
                                                  Exchange::Handlers{reply, over});
}

void Gateway::hear(const std::string& machine, const MachineFrame& frame) {
    // Frames for a stream that the head has just shut are still on their way.
    const auto with = [&](std::int64_t stream, const auto& act) {
        if (Exchange* exchange = find(machine, stream)) {
            act(*exchange);
        }
    };
    const auto on_flow = [&](const frame::Flow& flow) {
        std::size_t held = 0;
        for (const auto& [id, exchange] : exchanges_[machine]) {
            held += exchange->size();
        }
        with(flow.stream, [&](Exchange& exchange) {
            held > kMostHeldBytes
                ? exchange.refuse(503, "this machine's requests hold more than 256 MiB")
                : exchange.hear(flow.bytes);
        });
    };
    std::visit(Overloaded{[&](const frame::Open& opened) { open(machine, opened); }, on_flow,
                          [&](const frame::Credit& credit) {
                              with(credit.stream,
                                   [&](Exchange& exchange) { exchange.credit(credit.bytes); });
                          },
                          [&](const frame::Shut& shut) {
                              with(shut.stream, [](Exchange& exchange) { exchange.abandon(); });
                          },
                          [](const auto&) {}},
               frame);
}

void Gateway::drop(const std::string& machine) {
    for (Exchanges& own = exchanges_[machine]; !own.empty();) {
        own.begin()->second->abandon();
    }
}

}  // namespace pastor
