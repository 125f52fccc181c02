#include "runner/services/mcp_relay.hpp"

#include <unistd.h>

#include <set>

#include "core/base/lines.hpp"
#include "core/base/loop.hpp"
#include "core/base/process.hpp"
#include "core/base/sockets.hpp"
#include "core/protocol/json_rpc.hpp"
#include "runner/round/head_stream.hpp"
#include "runner/walls/stage.hpp"

namespace pastor {
namespace {

/// The id of a repeated `initialize`, whose answer the agent has had already.
constexpr const char* kRepeatedId = "pastor-again";

class McpRelay {
public:
    McpRelay(Loop& loop, fs::path socket)
        : loop_(loop),
          socket_(std::move(socket)),
          to_agent_(loop, Fd(STDOUT_FILENO), {}),
          from_agent_(
              loop, Fd(STDIN_FILENO),
              {[this](std::string_view bytes) { on_agent(bytes); }, [&loop] { loop.stop(); }}) {}

private:
    void on_agent(std::string_view bytes) {
        agents_lines_.append(bytes);
        while (const auto line = agents_lines_.next()) {
            Json message = trim(*line).empty() ? Json() : parse_json(*line);
            const std::string method = text_at(message, "method");
            if (method.empty()) {
                continue;
            }
            if (!head_) {
                connect();
            }
            if (message.contains("id")) {
                open_.insert(message["id"]);
            } else if (method == "notifications/cancelled") {
                open_.erase(member(member(message, "params"), "requestId"));
            }
            head_->write(json_line(message));
            if (method == "initialize") {
                message["id"] = kRepeatedId;
                handshake_ = json_line(message);
            } else if (method == "notifications/initialized") {
                handshake_ += json_line(message);
            }
        }
    }

    void connect() {
        Fd socket = connect_to(socket_);
        if (!socket) {
            throw Error("runtime_error", "this task has no such MCP server");
        }
        heads_lines_ = LineBuffer(2 * kMaxMcpMessageBytes);
        is_accepted_ = false;
        head_.emplace(loop_, std::move(socket),
                      Stream::Handlers{[this](std::string_view bytes) { on_head(bytes); },
                                       [this] {
                                           drop(
                                               "the link to the head broke, so this call may or "
                                               "may not have been carried out");
                                       }});
        head_->write(handshake_);
    }

    void on_head(std::string_view bytes) {
        try {
            heads_lines_.append(bytes);
            while (const auto line = heads_lines_.next()) {
                if (!std::exchange(is_accepted_, true)) {
                    require_accepted(*line);
                } else if (const Json id = member(parse_json(*line), "id");
                           id.is_null() || open_.erase(id) > 0) {
                    to_agent_.write(std::string(*line) + "\n");
                }
            }
        } catch (const Error& refusal) {
            drop(refusal.what());
        }
    }

    void drop(const std::string& why) {
        for (const Json& id : std::exchange(open_, {})) {
            to_agent_.write(json_line(rpc_error(id, kInternalError, "pastor: " + why)));
        }
        head_.reset();
    }

    Loop& loop_;
    fs::path socket_;
    LineBuffer agents_lines_{kMaxMcpMessageBytes};
    LineBuffer heads_lines_{0};
    std::string handshake_;
    std::set<Json> open_;
    bool is_accepted_ = false;
    std::optional<Stream> head_;
    Stream to_agent_;
    Stream from_agent_;
};

[[noreturn]] void become_mcp_server(const RoundFolder& folder, McpServer server) {
    const std::string home = variable("HOME");
    for (const auto& [name, value] : server.env) {
        ::setenv(name.c_str(), expand_home(value, home).c_str(), 1);
    }
    for (auto& word : server.command) {
        word = expand_home(word, home);
    }
    const std::string& name = server.command.at(0);
    const auto program =
        contains(name, '/') ? fs::absolute(name) : find_program(name, variable("PATH"));
    if (!program) {
        throw Error("lacking", "{} is not on the task's PATH", name);
    }
    server.command[0] = *program;
    limit_writes_as_command(folder, "");
    become(server.command);
}

}  // namespace

void serve_mcp(const RoundFolder& folder, const std::string& name) {
    if (const auto server = read_file(folder.mcp_server(name), kMaxRequestBytes)) {
        become_mcp_server(folder, parse_json(*server).get<McpServer>());
    }
    Loop loop;
    const McpRelay relay(loop, folder.mcp_socket(name));
    loop.run();
}

}  // namespace pastor
