#pragma once

#include "core/base/lines.hpp"
#include "head/streams/programs.hpp"

namespace pastor {

/// One MCP server that runs on the head. It has none of the head's variables but its own, and
/// their values are taken out of all that it says.
class McpProcess {
public:
    struct Handlers {
        std::function<void(Json)> message;
        std::function<void(const std::string& why)> ended;
        Callback drained;
    };

    /// Throws an `Error` if it cannot be started.
    McpProcess(Loop& loop, const McpServer& server, Handlers handlers);

    void send(const Json& message) { input_->write(json_line(message)); }
    std::size_t unwritten() const { return input_->unwritten(); }
    void pause(bool paused) { output_->pause(paused); }

private:
    Spawn request_for(const McpServer& server);
    std::string without_secrets(std::string_view text) const;
    void on_output(std::string_view bytes);
    void on_end();

    Handlers handlers_;
    StringMap secrets_;
    LineBuffer lines_;
    std::string last_errors_;
    std::optional<ChildProcess> child_;
    std::optional<Stream> input_;
    std::optional<Stream> output_;
    std::optional<Stream> errors_;
};

}  // namespace pastor
