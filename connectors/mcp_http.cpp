#include "connectors/mcp_http.hpp"

#include <unistd.h>

#include <mutex>
#include <thread>

#include "core/base/files.hpp"
#include "core/base/lines.hpp"
#include "core/base/process.hpp"
#include "core/protocol/json_rpc.hpp"

namespace pastor::connectors {
namespace {

class McpClient {
public:
    McpClient(std::string url, std::string key_header)
        : url_(std::move(url)), key_header_(std::move(key_header)) {}

    /// Prints what comes of it. Any thread may call this.
    void post(const Json& message) {
        const Json& id = member(message, "id");
        const bool is_request = !id.is_null() && message.contains("method");
        bool is_answered = !is_request;
        try {
            Api api(url_, key_header_.empty() ? key_ : "", {});
            api.wait_up_to(kLongestCall);
            const Response response =
                api.send_bytes("POST", url_, json_line(message), headers_for(message));
            if (response.status == 404 && has_session()) {
                write_all(STDERR_FILENO, "the server has ended the session\n");
                ::_exit(1);  // The task's end starts a new one with its next request.
            }
            if (!response.ok()) {
                throw Error("runtime_error", "{}", response.complaint());
            }
            for (const Json& reply : mcp_messages_in(response)) {
                is_answered =
                    is_answered || (member(reply, "id") == id && !reply.contains("method"));
                note_session(message, response, reply);
                print(reply);
            }
            if (!is_answered) {
                throw Error("runtime_error", "{} gave no answer", url_);
            }
        } catch (const std::exception& failure) {
            if (text_at(message, "method") == "initialize") {
                throw;
            }
            if (!is_answered) {
                print(rpc_error(id, kInternalError, failure.what()));
            }
        }
    }

private:
    static constexpr Seconds kLongestCall = std::chrono::hours(1);

    Strings headers_for(const Json& message) {
        const Json& params = member(message, "params");
        const std::scoped_lock lock(mutex_);
        StringMap headers{{"Content-Type", "application/json"},
                          {"Accept", "application/json, text/event-stream"},
                          {"Mcp-Session-Id", session_},
                          {"Mcp-Method", text_at(message, "method")},
                          {"Mcp-Name", text_at(params, "name") + text_at(params, "uri")},
                          {"MCP-Protocol-Version",
                           version_.empty() ? text_at(member(params, "_meta"),
                                                      "io.modelcontextprotocol/protocolVersion")
                                            : version_},
                          {key_header_, key_}};
        Strings lines;
        for (const auto& [name, value] : headers) {
            if (!name.empty() && !value.empty() && printable_line(value) == value) {
                lines.push_back(fmt::format("{}: {}", name, value));
            }
        }
        return lines;
    }

    void note_session(const Json& request, const Response& response, const Json& reply) {
        if (text_at(request, "method") == "initialize" && reply.contains("result")) {
            const std::scoped_lock lock(mutex_);
            session_ = response.header("mcp-session-id");
            version_ = text_at(reply["result"], "protocolVersion");
        }
    }

    bool has_session() {
        const std::scoped_lock lock(mutex_);
        return !session_.empty();
    }

    void print(const Json& message) {
        const std::scoped_lock lock(mutex_);
        write_all(STDOUT_FILENO, json_line(message));
    }

    std::string url_;
    std::string key_header_;
    std::string key_ = variable(kMcpKeyVariable);
    std::mutex mutex_;
    std::string session_;
    std::string version_;
};

}  // namespace

std::vector<Json> mcp_messages_in(const Response& response) {
    if (!response.header("content-type").starts_with("text/event-stream")) {
        return trim(response.body).empty() ? std::vector<Json>{}
                                           : std::vector<Json>{response.json()};
    }
    std::vector<Json> messages;
    const std::string events = replace_all(response.body, "\r\n", "\n");
    for (const auto& event : split(replace_all(events, "\n\n", std::string(1, '\0')), '\0')) {
        std::string data;
        for (const auto& line : split(event, '\n')) {
            data += line.starts_with("data:") ? line.substr(5) + "\n" : "";
        }
        if (!trim(data).empty()) {
            messages.push_back(parse_json(data));
        }
    }
    return messages;
}

void serve_mcp_by_http(const std::string& url, const std::string& key_header) {
    McpClient client(url, key_header);
    LineBuffer lines(kMaxMcpMessageBytes);
    while (const auto line = read_line(STDIN_FILENO, lines)) {
        // A call may take long, and must hold up no other. The rest has to stay in order.
        if (Json message = parse_json(*line); text_at(message, "method") == "tools/call") {
            std::thread([&client, call = std::move(message)] { client.post(call); }).detach();
        } else {
            client.post(message);
        }
    }
    ::_exit(0);  // Calls may still be using the client.
}

}  // namespace pastor::connectors
