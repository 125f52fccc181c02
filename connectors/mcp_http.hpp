#pragma once

#include <string>

namespace pastor::connectors {

/// Serves an MCP server's address on the standard streams, until the input ends. Its key is in
/// `kMcpKeyVariable`, and goes as a bearer token unless `key_header` names a header for it.
void serve_mcp_by_http(const std::string& url, const std::string& key_header);

}  // namespace pastor::connectors
