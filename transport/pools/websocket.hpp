#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

namespace pastor::pools {

/// The client's side of a WebSocket, over bytes that its owner moves.
class WebSocket {
public:
    struct Bytes {
        /// Blocks until some have come, and may call `send` meanwhile. 0 means that none will.
        std::function<std::size_t(char* into, std::size_t size)> read;
        /// Takes them all without blocking.
        std::function<void(std::string_view)> write;
    };

    WebSocket(Bytes bytes, std::size_t max_message_bytes);
    ~WebSocket();

    /// Asks the server for the upgrade, with one further header. Returns whether it agreed.
    bool open(const std::string& host, const std::string& target,
              const std::pair<std::string, std::string>& header);
    void send(std::string_view text);
    /// The next message, or nothing once the connection has ended. Pings are answered meanwhile.
    std::optional<std::string> receive();
    /// The reason that the server gave, if it closed the connection for a fault.
    std::string fault() const;

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace pastor::pools
