#include "transport/pools/nomad_exec.hpp"

#include <curl/curl.h>
#include <openssl/evp.h>
#include <poll.h>
#include <unistd.h>

#include "core/base/files.hpp"
#include "transport/pools/websocket.hpp"

namespace pastor::pools {
namespace {

constexpr std::size_t kMaxMessageBytes = 4 << 20;
constexpr std::size_t kMaxStatusLineBytes = 1 << 10;
/// Proxies close a connection that is silent for long.
constexpr int kHeartbeatMs = 10'000;
/// The head asks the shell something at once. If no answer comes, it does better to connect anew.
constexpr Seconds kFirstOutputTimeout{15};

/// What `kAnnounceEnd` prints.
constexpr char kEndMark = '\4';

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
    explicit Exec(const NomadApi::Connection& connection)
        : connection_(connection),
          socket_({[this](char* into, std::size_t size) { return read(into, size); },
                   [this](std::string_view bytes) { unsent_ += bytes; }},
                  kMaxMessageBytes) {}

    void run() {
        if (!socket_.open(connection_.host, connection_.target, connection_.token_header)) {
            throw Error("runtime_error", "Nomad refused the exec: {}",
                        clip(first_line(first_bytes_), 200));
        }
        is_open_ = true;
        try {
            pass_output_on();
        } catch (const Error&) {
            close_input();
            throw;
        }
    }

private:
    /// Each piece is written at once, so that a head which is slow to read holds the machine back.
    void pass_output_on() {
        while (const auto message = socket_.receive()) {
            const Json frame = parse_json(*message);
            has_output_ = has_output_ || member(frame, "stdout").is_object();
            write_all(STDOUT_FILENO, from_base64(text_at(member(frame, "stdout"), "data")));
            std::string errors = from_base64(text_at(member(frame, "stderr"), "data"));
            if (std::erase(errors, kEndMark) > 0) {
                close_input();
            }
            write_all(STDERR_FILENO, errors);
            if (member(frame, "exited") == true) {
                return;
            }
        }
        if (const std::string fault = socket_.fault(); !fault.empty()) {
            throw Error("runtime_error", "Nomad ended the exec: {}", clip(fault, 300));
        }
    }

    /// Nomad does not do so when the connection ends, and the command would run on.
    void close_input() {
        socket_.send(R"({"stdin":{"close":true}})");
        flush();
    }

    /// Waits for bytes from Nomad, and meanwhile sends it the standard input.
    std::size_t read(char* into, std::size_t size) {
        for (int timeout_ms = 0; send_input(timeout_ms) && flush(); timeout_ms = kHeartbeatMs) {
            std::size_t count = 0;
            if (curl_easy_recv(connection_.curl, into, size, &count) != CURLE_AGAIN) {
                if (!is_open_ && first_bytes_.size() < kMaxStatusLineBytes) {
                    first_bytes_.append(into, count);
                }
                return count;
            }
            if (!has_output_ && std::chrono::steady_clock::now() - began_ > kFirstOutputTimeout) {
                throw Error("runtime_error", "Nomad's exec said nothing for {}",
                            format_duration(kFirstOutputTimeout));
            }
        }
        return 0;
    }

    /// Waits until either side has something. False at the end of the input.
    bool send_input(int timeout_ms) {
        const bool is_full = !unsent_.empty();
        std::array<pollfd, 2> watched{
            {{connection_.socket, static_cast<short>(POLLIN | (is_full ? POLLOUT : 0)), 0},
             {is_open_ && !is_full ? STDIN_FILENO : -1, POLLIN, 0}}};
        if (::poll(watched.data(), watched.size(), timeout_ms) == 0 && timeout_ms > 0 && is_open_) {
            socket_.send("{}");
        } else if (watched[1].revents != 0) {
            const std::string bytes = read_some(STDIN_FILENO);
            if (bytes.empty()) {
                close_input();
                return false;
            }
            socket_.send(R"({"stdin":{"data":")" + to_base64(bytes) + R"("}})");
        }
        return true;
    }

    /// Sends what the connection takes now. False if it has broken.
    bool flush() {
        CURLcode result = CURLE_OK;
        while (!unsent_.empty() && result == CURLE_OK) {
            std::size_t count = 0;
            result = curl_easy_send(connection_.curl, unsent_.data(), unsent_.size(), &count);
            unsent_.erase(0, count);
        }
        return result == CURLE_OK || result == CURLE_AGAIN;
    }

    const NomadApi::Connection& connection_;
    WebSocket socket_;
    std::string unsent_;
    /// Of the answer to the handshake, to quote a refusal.
    std::string first_bytes_;
    bool is_open_ = false;
    bool has_output_ = false;
    std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
};

}  // namespace

void relay_exec(const NomadApi::Connection& connection) { Exec(connection).run(); }

}  // namespace pastor::pools
