#pragma once

#include "core/base/json.hpp"

// The replies of JSON-RPC 2.0, which MCP is built on.
namespace pastor {

constexpr std::size_t kMaxMcpMessageBytes = 16 << 20;

constexpr int kNoSuchMethod = -32601;
constexpr int kInternalError = -32603;

/// How `pastor-connector` is given the key of a server that it reaches by HTTP.
constexpr const char* kMcpKeyVariable = "PASTOR_MCP_KEY";

inline Json rpc_result(const Json& id, Json result) {
    return {{"jsonrpc", "2.0"}, {"id", id}, {"result", std::move(result)}};
}

inline Json rpc_error(const Json& id, int code, const std::string& message) {
    return {{"jsonrpc", "2.0"}, {"id", id}, {"error", {{"code", code}, {"message", message}}}};
}

}  // namespace pastor
