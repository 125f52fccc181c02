#pragma once

#include "runner/round/folders.hpp"

namespace pastor {

/// What an agent starts for each of its MCP servers. It becomes a server that runs in the task.
///
/// For one on the head it relays the standard streams. When the link or the head goes, the calls on
/// their way fail, and are never repeated. The next one starts a new server.
void serve_mcp(const RoundFolder& folder, const std::string& name);

}  // namespace pastor
