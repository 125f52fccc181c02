#include "transport/pools/websocket.hpp"

#include <boost/asio/io_context.hpp>
#include <boost/beast/core/buffers_to_string.hpp>
#include <boost/beast/websocket/stream.hpp>

namespace pastor::pools {
namespace {

namespace net = boost::asio;
namespace beast = boost::beast;

/// What Beast calls a synchronous stream. Its executor is required, and never run.
struct OwnersStream {
    using executor_type = net::io_context::executor_type;
    executor_type get_executor() const { return executor; }

    template <typename Buffers>
    std::size_t read_some(const Buffers& buffers, beast::error_code& failure) {
        const net::mutable_buffer first = beast::buffers_front(buffers);
        const std::size_t count = bytes.read(static_cast<char*>(first.data()), first.size());
        failure = count > 0 ? beast::error_code() : net::error::eof;
        return count;
    }

    template <typename Buffers>
    std::size_t write_some(const Buffers& buffers, beast::error_code& failure) {
        const std::string all = beast::buffers_to_string(buffers);
        bytes.write(all);
        failure = {};
        return all.size();
    }

    // Beast checks that the throwing forms exist, and calls only those above.
    template <typename Buffers>
    std::size_t read_some(const Buffers& buffers);
    template <typename Buffers>
    std::size_t write_some(const Buffers& buffers);

    /// The owner closes the connection.
    friend void teardown(beast::role_type, OwnersStream&, beast::error_code& failure) {
        failure = {};
    }

    executor_type executor;
    WebSocket::Bytes bytes;
};

}  // namespace

struct WebSocket::State {
    explicit State(Bytes bytes) : stream(OwnersStream{context.get_executor(), std::move(bytes)}) {}

    net::io_context context;
    beast::websocket::stream<OwnersStream, false> stream;
};

WebSocket::WebSocket(Bytes bytes, std::size_t max_message_bytes)
    : state_(std::make_unique<State>(std::move(bytes))) {
    state_->stream.read_message_max(max_message_bytes);
    state_->stream.auto_fragment(false);
}

WebSocket::~WebSocket() = default;

bool WebSocket::open(const std::string& host, const std::string& target,
                     const std::pair<std::string, std::string>& header) {
    state_->stream.set_option(
        beast::websocket::stream_base::decorator([header](beast::websocket::request_type& request) {
            request.set(header.first, header.second);
        }));
    beast::error_code failure;
    state_->stream.handshake(host, target, failure);
    return !failure;
}

void WebSocket::send(std::string_view text) {
    beast::error_code ignored;  // `receive` reports a connection that has ended.
    state_->stream.write(net::const_buffer(text.data(), text.size()), ignored);
}

std::optional<std::string> WebSocket::receive() {
    std::string message;
    std::array<char, 16 << 10> part{};
    do {
        beast::error_code failure;
        const std::size_t count =
            state_->stream.read_some(net::mutable_buffer(part.data(), part.size()), failure);
        if (failure) {
            return std::nullopt;
        }
        message.append(part.data(), count);
    } while (!state_->stream.is_message_done());
    return message;
}

std::string WebSocket::fault() const {
    const auto& closing = state_->stream.reason();
    return closing.code == beast::websocket::close_code::normal
               ? ""
               : std::string(closing.reason.data(), closing.reason.size());
}

}  // namespace pastor::pools
