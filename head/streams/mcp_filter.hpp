#pragma once

#include "core/base/json.hpp"
#include "core/tasks/setup.hpp"
#include "profiles/commands/judge.hpp"

namespace pastor {

/// What rules and the audit trail call a server's tool; with no `tool`, the server itself.
std::string mcp_tool_name(const std::string& server, const std::string& tool);

/// What the lists make of a call of one of a server's tools. An ask that nobody would be asked
/// about is a deny. An empty `tool` stands for the server's resources and prompts.
Ruling rule_on_mcp_call(const Setup& setup, const std::string& server, const std::string& tool);

/// Decides what passes between a task and an MCP server on the head. It does no I/O.
///
/// Only known requests pass. A server's own requests never reach the task, which could answer
/// `roots/list` with any folder of the head's.
class McpFilter {
public:
    /// A request that has to be ruled on.
    struct Call {
        Json request;
        /// Empty unless it calls a tool.
        std::string tool;
        /// All that the server would act on.
        std::string detail;
    };

    /// What becomes of one message. Each part is null or empty unless it applies.
    struct Outcome {
        Json to_server = {};
        Json to_task = {};
        std::optional<Call> call = {};
    };

    /// A tool for which `is_listed` is false is left out of `tools/list`.
    explicit McpFilter(std::function<bool(const std::string& tool)> is_listed)
        : is_listed_(std::move(is_listed)) {}

    /// Throws an `Error` on what no MCP client would send.
    Outcome from_task(Json message);
    Outcome from_server(Json message);

    /// Whether the task has neither had its answer nor called the request off.
    bool awaits(const Call& call) const { return open_.contains(call.request.at("id")); }

    /// The answer to a call that does not reach the server.
    Json refuse(const Call& call, const std::string& why);

    /// An error for each request that is still open.
    std::vector<Json> fail_all(const std::string& why);

private:
    std::function<bool(const std::string&)> is_listed_;
    /// The method of each open request, by its id.
    std::map<Json, std::string> open_;
};

}  // namespace pastor
