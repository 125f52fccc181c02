#include "connectors/mcp_http.hpp"
#include "head/streams/mcp_filter.hpp"
#include "tests/fuzz/checks.hpp"
#include "tests/fuzz/targets.hpp"

namespace pastor::fuzz {
namespace {

void check_from_task(const McpFilter::Outcome& outcome) {
    const std::string method = text_at(outcome.to_server, "method");
    require(!contains(std::array{"tools/call", "resources/read", "prompts/get"}, method) &&
                (outcome.to_server.is_null() || !method.empty()),
            "a task neither calls without a ruling, nor answers a server");
    require(member(member(outcome.to_server, "params"), "capabilities").empty() ||
                method.starts_with("notifications/"),
            "a task offers a server nothing");
    if (outcome.call && !outcome.call->tool.empty()) {
        const Json& params = outcome.call->request.at("params");
        for (const auto& entry : params.items()) {
            require(lower(entry.key()) != "name" || entry.value() == outcome.call->tool,
                    "the tool that is called is the one that is ruled on");
        }
        require(parse_json(outcome.call->detail) == params.value("arguments", Json::object()),
                "the arguments that are sent are those that are ruled on");
    }
}

/// A line that begins with `>` is the task's, and one with `<` is the server's.
void check_filter(std::string_view input) {
    McpFilter filter([](const std::string& tool) { return tool != "hidden"; });
    std::size_t open = 0;
    for (const std::string& line : split(input, '\n')) {
        const auto message = line[0] == '>' || line[0] == '<'
                                 ? unless_refused([&] { return parse_json(line.substr(1)); })
                                 : std::nullopt;
        if (message && line[0] == '<') {
            const Json passed = filter.from_server(*message).to_task;
            const bool is_answer = !member(passed, "id").is_null();
            require(!is_answer || text_at(passed, "method").empty(),
                    "a server's request does not reach the task");
            require(!is_answer || open-- > 0, "only a request is answered");
        } else if (message) {
            try {
                const auto outcome = filter.from_task(*message);
                check_from_task(outcome);
                open += outcome.call || !member(outcome.to_server, "id").is_null() ? 1 : 0;
            } catch (const Error& refusal) {
                require(has_text(refusal.what(), "the task"), "only the task is blamed");
                return;
            }
        }
    }
    require(filter.fail_all("gone").size() <= open, "no request is answered twice");
}

std::vector<Json> messages_of_stream(std::string body) {
    return connectors::mcp_messages_in(
        {"", 200, {{"content-type", "text/event-stream"}}, std::move(body)});
}

void mcp(std::string_view input) {
    check_filter(input);
    if (const auto messages =
            unless_refused([&] { return messages_of_stream(std::string(input)); })) {
        std::string stream;
        for (const Json& message : *messages) {
            stream += "data: " + replace_all(message.dump(0), "\n", "\r\ndata:") + "\r\n\r\n";
        }
        require(messages_of_stream(stream) == *messages, "messages survive being sent as events");
    }
}

const Strings kMcpSamples{
    R"(>{"id":1,"method":"initialize","params":{"capabilities":{"roots":{}},"_meta":{"a/clientCapabilities":1}}}
<{"id":1,"result":{}}
>{"method":"notifications/initialized"}
>{"id":"l","method":"tools/list"}
<{"id":"l","result":{"tools":[{"name":"hidden"},{"name":"a"}]}})",
    R"(>{"id":2,"method":"tools/call","params":{"name":"a","Name":"hidden","arguments":{"b":1}}}
<{"id":2,"method":"roots/list"}
>{"method":"notifications/cancelled","params":{"requestId":2}}
>{"id":3.5,"method":"resources/read","params":{"uri":"u"}})",
    "event: message\r\ndata: {\"id\":1,\r\ndata:\"result\":[]}\r\n\r\n: ping\n\ndata: 2\n\n"};

}  // namespace

Targets mcp_targets() { return {{"mcp", {mcp, kMcpSamples}}}; }

}  // namespace pastor::fuzz
