#include "runner/round/head_stream.hpp"

#include <sys/socket.h>
#include <unistd.h>

#include <thread>

#include "core/base/error.hpp"
#include "core/base/sockets.hpp"
#include "core/protocol/frames.hpp"

namespace pastor {
namespace {

constexpr std::string_view kAccepted = "ok";
constexpr std::size_t kMaxLineBytes = 16 << 20;
constexpr std::chrono::milliseconds kLinkCheck{250};

Fd try_link(const fs::path& claims, const std::string& launch, const std::string& to) {
    auto [near, far] = make_socket_pair();
    hand_to_link(claims, launch, to, far);  // With no link, the stream simply ends.
    return std::move(near);
}

}  // namespace

bool hand_to_link(const fs::path& claims, const std::string& launch, const std::string& to,
                  const Fd& socket) {
    try {
        const Fd link = connect_to(streams_socket(claims));
        send_packet(link.get(), {to.empty() ? launch : launch + " " + to, duplicate(socket.get())});
        return true;
    } catch (const Error&) {
        return false;
    }
}

void require_accepted(std::string_view answer) {
    if (const auto space = answer.find(' '); answer != kAccepted) {
        throw Error(std::string(answer.substr(0, space)), "{}", answer.substr(space + 1));
    }
}

std::optional<std::string> read_own_line(const Fd& socket) {
    std::string line;
    for (std::array<char, 4096> ahead{}; line.size() < kMaxLineBytes;) {
        const auto count = ::recv(socket.get(), ahead.data(), ahead.size(), MSG_PEEK);
        if (count <= 0) {
            break;
        }
        const std::string_view seen(ahead.data(), count);
        line += read_some(socket.get(), std::min(seen.find('\n'), seen.size() - 1) + 1);
        if (line.ends_with('\n')) {
            return line.substr(0, line.size() - 1);
        }
    }
    return std::nullopt;
}

Fd open_head_stream(const fs::path& claims, const std::string& launch, const std::string& to) {
    for (;; std::this_thread::sleep_for(kLinkCheck)) {
        Fd stream = try_link(claims, launch, to);
        if (const auto answer = read_own_line(stream)) {
            require_accepted(*answer);
            return stream;
        }
    }
}

std::string receive_bundle(const fs::path& claims, const std::string& launch, const char* stream) {
    for (;; std::this_thread::sleep_for(kLinkCheck)) {
        const Fd socket = open_head_stream(claims, launch, fmt::format("{}/", stream));
        const auto size = read_own_line(socket);
        std::string bundle = read_all(socket.get(), kMaxBundleBytes, "the bundle");
        if (size == std::to_string(bundle.size())) {
            return bundle;
        }
    }
}

bool answer_head_stream(const std::function<void()>& prepare) {
    try {
        prepare();
    } catch (const std::exception& failure) {
        write_all(STDOUT_FILENO,
                  fmt::format("{} {}\n", code_of(failure), printable_line(failure.what())));
        return false;
    }
    write_all(STDOUT_FILENO, fmt::format("{}\n", kAccepted));
    return true;
}

}  // namespace pastor
