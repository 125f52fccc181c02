#include "core/protocol/json_rpc.hpp"
#include "head/streams/mcp_filter.hpp"
#include "tests/unit/support.hpp"

namespace pastor::test {
namespace {

Decision decision_on(const char* tool, const std::string& defaults) {
    const Config config = config_of(
        "mcp.db.command = 'x'\nmcp.dbx.command = 'x'\n[defaults]\nmcp = ['db']\n" + defaults);
    return rule_on_mcp_call(resolve(config, config.flocks[0], config.machines[0], {}), "db", tool)
        .decision;
}

Json mcp_request(int id, const char* method, Json params = Json::object()) {
    return {{"jsonrpc", "2.0"}, {"id", id}, {"method", method}, {"params", std::move(params)}};
}

}  // namespace

TEST_CASE("a granted server's tools are allowed unless they are denied or the mode is read-only") {
    CHECK(decision_on("drop", "profile = 'develop'") == Decision::allow);
    CHECK(decision_on("drop", "deny = ['mcp__dbx']") == Decision::allow);
    for (const char* rule : {"mcp__db", "mcp__db__drop", "mcp__db__dr*", "mcp__*"}) {
        CHECK(decision_on("drop", fmt::format("deny = ['{}']", rule)) == Decision::deny);
    }
    CHECK(decision_on("drop", "ask = ['mcp__db__drop']") == Decision::ask);
    CHECK(decision_on("drop", "ask = ['mcp__db__drop']\nprofile = 'develop'") == Decision::deny);
    CHECK(decision_on("drop", "approvals = 'all'") == Decision::ask);

    const std::string review = "profile = 'review'\nallow = ['mcp__db__query']";
    CHECK(decision_on("query", review) == Decision::allow);
    CHECK(decision_on("drop", review) == Decision::deny);
    CHECK(decision_on("", review) == Decision::deny);
}

TEST_CASE("a server hears only what was ruled on, and cannot ask the task anything") {
    McpFilter filter([](const std::string& tool) { return tool != "drop"; });
    const Json hello =
        mcp_request(1, "initialize", {{"capabilities", {{"roots", Json::object()}}}});
    CHECK(filter.from_task(hello).to_server["params"]["capabilities"] == Json::object());

    const auto roots = filter.from_server(mcp_request(7, "roots/list"));
    CHECK(roots.to_task.is_null());
    CHECK(roots.to_server.contains("error"));
    CHECK(filter.from_task(rpc_result(7, Json::object())).to_server.is_null());

    Json call = mcp_request(2, "tools/call", {{"name", "query"}, {"Name", "drop"}});
    call["Params"] = {{"name", "drop"}};
    const auto ruled = filter.from_task(call);
    CHECK(ruled.to_server.is_null());
    CHECK(ruled.call.value().request == mcp_request(2, "tools/call", {{"name", "query"}}));

    call.erase("id");  // As a notification, which some servers would carry out.
    CHECK(filter.from_task(call).to_server.is_null());
    CHECK(filter.from_task(mcp_request(3, "tools/other")).to_task.contains("error"));
    CHECK(code_thrown_by([&] { filter.from_task(Json::array({call})); }) == "protocol_error");

    filter.from_task(mcp_request(4, "tools/list"));
    const Json listed =
        filter
            .from_server(
                rpc_result(4, parse_json(R"({"tools": [{"name": "drop"}, {"name": "query"}]})")))
            .to_task;
    CHECK(listed["result"]["tools"] == parse_json(R"([{"name": "query"}])"));
    CHECK(filter.fail_all("it exited").size() == 2);
}

}  // namespace pastor::test
