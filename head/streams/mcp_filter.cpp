#include "head/streams/mcp_filter.hpp"

#include "core/config/mcp.hpp"
#include "core/protocol/json_rpc.hpp"
#include "profiles/modes/calls.hpp"
#include "profiles/modes/tool_rules.hpp"

namespace pastor {
namespace {

constexpr std::size_t kMostOpenRequests = 256;

constexpr std::array kUnruledMethods{"initialize",
                                     "server/discover",
                                     "ping",
                                     "tools/list",
                                     "prompts/list",
                                     "resources/list",
                                     "logging/setLevel",
                                     "resources/templates/list"};
constexpr std::array kRuledMethods{"tools/call", "resources/read", "prompts/get"};

/// Leaves what says which client and which version it is, and nothing that it could do for a
/// server.
void drop_capabilities(Json& params) {
    for (const char* key : {"capabilities", "inputResponses", "requestState", "task"}) {
        params.erase(key);
    }
    if (member(params, "_meta").is_object()) {
        for (const auto& entry : params["_meta"].items()) {
            if (entry.key().ends_with("/clientCapabilities")) {
                entry.value() = Json::object();
            }
        }
    }
}

/// A server that reads keys in any case would take `Name` for the name that was ruled on.
Json only_keys(const Json& object, std::initializer_list<const char*> keys) {
    Json kept = Json::object();
    for (const char* key : keys) {
        if (const Json* value = find_member(object, key)) {
            kept[key] = *value;
        }
    }
    return kept;
}

}  // namespace

std::string mcp_tool_name(const std::string& server, const std::string& tool) {
    return mcp_rule(server) + (tool.empty() ? "" : "__" + tool);
}

Ruling rule_on_mcp_call(const Setup& setup, const std::string& server, const std::string& tool) {
    const ToolCall call{mcp_tool_name(server, tool), "", {}};
    const auto first_of = [&](const Rules& rules) {
        const auto found = std::find_if(rules.begin(), rules.end(),
                                        [&](const Rule& rule) { return touches(rule, call, {}); });
        return found != rules.end() ? &*found : nullptr;
    };
    if (const Rule* rule = first_of(setup.lists.deny)) {
        return {Decision::deny, "denied by " + cite(*rule)};
    }
    Ruling ruling = rule_on_tool({}, setup.oversight, call.tool);
    if (const Rule* rule = first_of(setup.lists.ask)) {
        ruling = {Decision::ask, cite(*rule)};
    } else if (!covers(setup.lists.allow, call, {})) {
        ruling = {Decision::ask, kNotAllowed};
    }
    if (ruling.decision == Decision::ask && setup.oversight.refuses(setup.mode) &&
        ruling.reason != Ruling::Reason::asks_about_all) {
        return {Decision::deny, refusal_of(ruling)};
    }
    return ruling;
}

McpFilter::Outcome McpFilter::from_task(Json message) {
    if (!message.is_object() || (message.contains("params") && !message["params"].is_object())) {
        throw Error("protocol_error", "the task sent something that is not one MCP message");
    }
    message = only_keys(message, {"jsonrpc", "id", "method", "params"});
    const std::string method = text_at(message, "method");
    const Json id = member(message, "id");
    if (id.is_null() || method.empty()) {
        if (method == "notifications/cancelled") {
            open_.erase(member(member(message, "params"), "requestId"));
        }
        const bool passes = id.is_null() && (method == "notifications/initialized" ||
                                             method == "notifications/cancelled");
        return {.to_server = passes ? message : Json()};
    }
    if (!contains(kUnruledMethods, method) && !contains(kRuledMethods, method)) {
        return {.to_task = rpc_error(id, kNoSuchMethod, "pastor does not pass this method on")};
    }
    if (open_.size() >= kMostOpenRequests || id.dump().size() > 200 ||
        !open_.emplace(id, method).second) {
        throw Error("protocol_error", "the task has too many requests open, or one id twice");
    }
    if (message.contains("params")) {
        drop_capabilities(message["params"]);
    }
    if (method == "initialize") {
        message["params"]["capabilities"] = Json::object();
    }
    if (contains(kUnruledMethods, method)) {
        return {.to_server = std::move(message)};
    }
    const Json& params = message["params"] =
        only_keys(message["params"], {"name", "arguments", "uri", "_meta"});
    const bool is_tool = method == "tools/call";
    const std::string tool = is_tool ? text_at(params, "name") : "";
    if (is_tool && (tool.empty() || tool.size() > 200 || printable_line(trim(tool)) != tool)) {
        throw Error("protocol_error", "the task called a tool with no proper name");
    }
    const std::string detail =
        is_tool ? json_line(params.value("arguments", Json::object()))
                : method + " " + json_line(only_keys(params, {"name", "arguments", "uri"}));
    return {.call = Call{message, tool, std::string(trim(detail))}};
}

McpFilter::Outcome McpFilter::from_server(Json message) {
    const Json id = member(message, "id");
    if (const std::string method = text_at(message, "method"); !method.empty()) {
        if (id.is_null()) {
            return {.to_task = std::move(message)};
        }
        return {.to_server = method == "ping"
                                 ? rpc_result(id, Json::object())
                                 : rpc_error(id, kNoSuchMethod, "pastor does not pass this on")};
    }
    const auto request = open_.extract(id);
    if (!request) {
        return {};
    }
    if (request.mapped() == "tools/list" && member(member(message, "result"), "tools").is_array()) {
        std::erase_if(message["result"]["tools"].get_ref<Json::array_t&>(),
                      [&](const Json& tool) { return !is_listed_(text_at(tool, "name")); });
    }
    return {.to_task = std::move(message)};
}

Json McpFilter::refuse(const Call& call, const std::string& why) {
    const Json& id = call.request.at("id");
    const std::string text = "pastor refused this call: " + why;
    open_.erase(id);
    if (call.tool.empty()) {
        return rpc_error(id, kInternalError, text);
    }
    return rpc_result(id, {{"content", Json::array({{{"type", "text"}, {"text", text}}})},
                           {"isError", true},
                           {"resultType", "complete"}});
}

std::vector<Json> McpFilter::fail_all(const std::string& why) {
    std::vector<Json> errors;
    for (const auto& [id, method] : std::exchange(open_, {})) {
        errors.push_back(rpc_error(id, kInternalError, why));
    }
    return errors;
}

}  // namespace pastor
