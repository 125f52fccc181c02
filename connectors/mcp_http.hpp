#pragma once

#include "connectors/http.hpp"

namespace pastor::connectors {

/// The messages of a reply, which is one of them or an event stream.
std::vector<Json> mcp_messages_in(const Response& response);

/// Serves an MCP server's address on the standard streams, until the input ends. Its key is in
/// `kMcpKeyVariable`, and goes as a bearer token unless `key_header` names a header for it.
void serve_mcp_by_http(const std::string& url, const std::string& key_header);

}  // namespace pastor::connectors
