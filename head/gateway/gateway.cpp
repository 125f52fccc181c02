#include "head/gateway/gateway.hpp"

#include "core/base/error.hpp"
#include "core/base/overloaded.hpp"
#include "head/gateway/exchange.hpp"

namespace pastor {
namespace {

// For one round, so that it cannot crowd out the others on its machine.
constexpr std::size_t kMaxExchanges = kMostStreams / 2;
constexpr std::size_t kMaxHeldRequestBytes = 128 << 20;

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
    const auto found = streams_[machine].find(stream);
    return found != streams_[machine].end() ? found->second : nullptr;
}

void Gateway::open(const std::string& machine, const frame::Open& open) {
    auto& streams = streams_[machine];
    if (streams.size() >= kMostStreams || streams.contains(open.stream)) {
        throw Error("protocol_error", "it opened a stream twice, or more than {}", kMostStreams);
    }
    const auto reply = [this, machine, id = open.stream](std::string bytes) {
        send_(machine, frame::Flow{id, std::move(bytes)});
    };
    const auto shut = [this, machine, id = open.stream] {
        streams_[machine].erase(id);
        send_(machine, frame::Shut{id});
    };
    const auto over = [this] { sweep_.set({}, [this] { sweep(); }); };
    auto& own = exchanges_[{machine, clip(open.launch, 80)}];
    const auto busy =
        std::count_if(own.begin(), own.end(), [](const Exchange& one) { return !one.is_over(); });
    Exchange& exchange = own.emplace_back(upstream_, machine, clip(open.launch, 80),
                                          Exchange::Handlers{reply, shut, over});
    streams[open.stream] = &exchange;
    if (static_cast<std::size_t>(busy) >= kMaxExchanges) {
        exchange.refuse(503, fmt::format("a task may have {} requests at once", kMaxExchanges));
    }
}

void Gateway::flow(const std::string& machine, Exchange& exchange, std::string_view bytes) {
    std::size_t held = 0;
    for (const Exchange& one : exchanges_.at({machine, exchange.launch()})) {
        held += one.size();
    }
    if (held > kMaxHeldRequestBytes) {
        exchange.refuse(503, "a task's requests may hold 128 MiB at once");
    } else {
        exchange.on_data(bytes);
    }
}

void Gateway::on_frame(const std::string& machine, const MachineFrame& frame) {
    // Frames for a stream that the head has just shut are still on their way.
    const auto with = [&](std::int64_t stream, const auto& act) {
        if (Exchange* exchange = find(machine, stream)) {
            act(*exchange);
        }
    };
    std::visit(Overloaded{[&](const frame::Open& opened) {
                              if (opened.to.empty()) {
                                  open(machine, opened);
                              }
                          },
                          [&](const frame::Flow& more) {
                              with(more.stream, [&](Exchange& exchange) {
                                  flow(machine, exchange, more.bytes);
                              });
                          },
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
    for (auto& streams = streams_[machine]; !streams.empty();) {
        streams.begin()->second->abandon();
    }
    streams_.erase(machine);
}

void Gateway::sweep() {
    for (auto& [round, own] : exchanges_) {
        own.remove_if([](const Exchange& exchange) { return exchange.is_over(); });
    }
    std::erase_if(exchanges_, [](const auto& entry) { return entry.second.empty(); });
}

}  // namespace pastor
