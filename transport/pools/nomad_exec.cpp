#include "transport/pools/nomad_exec.hpp"

#include <curl/curl.h>
#include <openssl/evp.h>
#include <openssl/rand.h>
#include <poll.h>
#include <unistd.h>
#include <wslay/wslay.h>

#include "core/base/files.hpp"
#include "core/base/random.hpp"

namespace pastor::pools {
namespace {

constexpr std::size_t kMaxMessageBytes = 4 << 20;
constexpr std::size_t kMaxAnswerBytes = 16 << 10;
/// Proxies close a connection that is silent for long.
constexpr int kHeartbeatMs = 10'000;

const unsigned char* unsigned_bytes(std::string_view text) {
    return reinterpret_cast<const unsigned char*>(text.data());
}

std::string to_base64(std::string_view bytes) {
    std::string text((bytes.size() + 2) / 3 * 4 + 1, '\0');
    text.resize(EVP_EncodeBlock(reinterpret_cast<unsigned char*>(text.data()),
                                unsigned_bytes(bytes), static_cast<int>(bytes.size())));
    return text;
}

std::string from_base64(std::string_view text) {
    std::string bytes(text.size(), '\0');
    const int size = EVP_DecodeBlock(reinterpret_cast<unsigned char*>(bytes.data()),
                                     unsigned_bytes(text), static_cast<int>(text.size()));
    bytes.resize(std::max(0, size - (text.ends_with("==") ? 2 : (text.ends_with('=') ? 1 : 0))));
    return bytes;
}

class Exec {
public:
    explicit Exec(const NomadApi::Line& line) : line_(line) {
        const wslay_event_callbacks callbacks{receive, send,    mask,      nullptr,
                                              nullptr, nullptr, on_message};
        wslay_event_context_client_init(&context_, &callbacks, this);
        wslay_event_config_set_max_recv_msg_length(context_, kMaxMessageBytes);
    }
    Exec(const Exec&) = delete;
    Exec& operator=(const Exec&) = delete;
    ~Exec() { wslay_event_context_free(context_); }

    void shake_hands() {
        const std::string request = fmt::format(
            "{}Upgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Version: "
            "13\r\nSec-WebSocket-Key: {}\r\n\r\n",
            line_.request, to_base64(random_hex(16)));
        std::size_t count = 0;
        curl_easy_send(line_.curl, request.data(), request.size(), &count);
        std::string answer;
        // Byte by byte, since the first frame may follow at once.
        for (char byte = 0; !answer.ends_with("\r\n\r\n") && answer.size() < kMaxAnswerBytes;) {
            pollfd readable{line_.socket, POLLIN, 0};
            if (curl_easy_recv(line_.curl, &byte, 1, &count) == CURLE_AGAIN) {
                ::poll(&readable, 1, -1);
            } else if (count == 1) {
                answer += byte;
            } else {
                break;
            }
        }
        if (!answer.starts_with("HTTP/1.1 101")) {
            throw Error("runtime_error", "Nomad refused the exec: {}",
                        clip(first_line(answer), 200));
        }
    }

    void run() {
        while (wslay_event_send(context_) == 0 && wslay_event_recv(context_) == 0 && goes_on()) {
            const bool is_full = wslay_event_want_write(context_) != 0;
            std::array<pollfd, 2> watched{
                {{line_.socket, static_cast<short>(POLLIN | (is_full ? POLLOUT : 0)), 0},
                 {is_full ? -1 : STDIN_FILENO, POLLIN, 0}}};
            if (::poll(watched.data(), watched.size(), kHeartbeatMs) == 0) {
                queue("{}");
            } else if (watched[1].revents != 0) {
                const std::string bytes = read_some(STDIN_FILENO);
                if (bytes.empty()) {
                    return;
                }
                queue(R"({"stdin":{"data":")" + to_base64(bytes) + R"("}})");
            }
        }
        goes_on();
    }

private:
    static Exec& self(void* data) { return *static_cast<Exec*>(data); }

    static ssize_t outcome(wslay_event_context_ptr context, CURLcode result, std::size_t count) {
        if (result == CURLE_OK && count > 0) {
            return static_cast<ssize_t>(count);
        }
        wslay_event_set_error(
            context, result == CURLE_AGAIN ? WSLAY_ERR_WOULDBLOCK : WSLAY_ERR_CALLBACK_FAILURE);
        return -1;
    }

    static ssize_t receive(wslay_event_context_ptr context, std::uint8_t* bytes, std::size_t size,
                           int /*flags*/, void* data) {
        std::size_t count = 0;
        const CURLcode result = curl_easy_recv(self(data).line_.curl, bytes, size, &count);
        return outcome(context, result, count);
    }

    static ssize_t send(wslay_event_context_ptr context, const std::uint8_t* bytes,
                        std::size_t size, int /*flags*/, void* data) {
        std::size_t count = 0;
        const CURLcode result = curl_easy_send(self(data).line_.curl, bytes, size, &count);
        return outcome(context, result, count);
    }

    static int mask(wslay_event_context_ptr /*context*/, std::uint8_t* bytes, std::size_t size,
                    void* /*data*/) {
        return RAND_bytes(bytes, static_cast<int>(size)) == 1 ? 0 : -1;
    }

    /// Writes at once, so that a head which is slow to read holds the machine back.
    static void on_message(wslay_event_context_ptr /*context*/,
                           const wslay_event_on_msg_recv_arg* message, void* data) {
        const std::string_view text(reinterpret_cast<const char*>(message->msg),
                                    message->msg_length);
        try {
            if (message->opcode == WSLAY_CONNECTION_CLOSE) {
                self(data).is_over_ = true;
                self(data).failure_ = message->status_code == WSLAY_CODE_NORMAL_CLOSURE
                                          ? ""
                                          : text.substr(std::min<std::size_t>(2, text.size()));
            } else if (!wslay_is_ctrl_frame(message->opcode)) {
                const Json frame = parse_json(text);
                write_all(STDOUT_FILENO, from_base64(text_at(member(frame, "stdout"), "data")));
                write_all(STDERR_FILENO, from_base64(text_at(member(frame, "stderr"), "data")));
                self(data).is_over_ = self(data).is_over_ || member(frame, "exited") == true;
            }
        } catch (const std::exception& failure) {
            self(data).failure_ = failure.what();
        }
    }

    /// Nothing may be thrown through the library, so a failure is thrown here.
    bool goes_on() const {
        return failure_.empty()
                   ? !is_over_
                   : throw Error("runtime_error", "Nomad ended the exec: {}", clip(failure_, 300));
    }

    void queue(std::string_view text) {
        const wslay_event_msg message{WSLAY_TEXT_FRAME, unsigned_bytes(text), text.size()};
        wslay_event_queue_msg(context_, &message);
    }

    const NomadApi::Line& line_;
    wslay_event_context_ptr context_ = nullptr;
    bool is_over_ = false;
    std::string failure_;
};

}  // namespace

void carry_exec(const NomadApi::Line& line) {
    Exec exec(line);
    exec.shake_hands();
    exec.run();
}

}  // namespace pastor::pools
