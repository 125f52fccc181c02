#pragma once

#include "core/api/wire.hpp"

namespace pastor::api {

struct HeadRow {
    bool running = false;
    std::optional<int> pid = {};
    std::string version = {};
    std::optional<Timestamp> started_at = {};
};
PASTOR_JSON(HeadRow);

HeadRow for_agents(const HeadRow& whole);

struct Ping {
    static constexpr const char* kName = "ping";
    using Reply = HeadRow;
};

struct ServeStop {
    static constexpr const char* kName = "serve.stop";
    using Reply = HeadRow;
};

/// In Prometheus' text format.
struct Metrics {
    static constexpr const char* kName = "metrics";
    using Reply = std::string;
};

}  // namespace pastor::api
