#include "cmd/cli/endpoint.hpp"

#include <sys/socket.h>

#include "cmd/cli/output.hpp"
#include "core/base/json.hpp"
#include "core/base/lines.hpp"
#include "core/base/process.hpp"
#include "core/protocol/plan.hpp"

namespace pastor::cli {
namespace {

constexpr std::size_t kMaxAnswerBytes = std::size_t{1} << 30U;
constexpr int kMostAttempts = 5;
constexpr const char* kBroken = "head_unreachable";

/// A head that has died must end in a message, not in SIGPIPE.
void send_all(const Fd& socket, std::string_view bytes) {
    ssize_t sent = 0;
    while (!bytes.empty() &&
           (sent = ::send(socket.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL)) > 0) {
        bytes.remove_prefix(static_cast<std::size_t>(sent));
    }
}

}  // namespace

std::optional<std::int64_t> Endpoint::current_task() {
    const std::string name = variable("PASTOR_TASK");
    return name.empty() ? std::nullopt : std::optional(parse_task_name(name).value_or(0));
}

void Endpoint::relay(const Json& request, IfDown if_down, const OnMessage& on_line) {
    Fd socket = connect(if_down);
    send_all(socket, json_line(request));
    LineBuffer lines(kMaxAnswerBytes);
    for (std::string bytes; !(bytes = read_some(socket.get(), 16384)).empty();) {
        lines.append(bytes);
        while (const auto line = lines.next()) {
            const Json message = parse_json(*line);
            on_line(message);
            if (message.contains("ok") || message.contains("error")) {
                return give_back(std::move(socket), if_down);
            }
        }
    }
    throw Error(kBroken,
                "the head went away before it answered; check with `pastor task list` "
                "whether the command took effect");
}

Json Endpoint::exchange(Json request, IfDown if_down, bool repeatable,
                        const OnMessage& on_message) {
    if (const auto task = current_task()) {
        request["as_task"] = *task;
        if_down = if_down == IfDown::start_head ? IfDown::read_store : if_down;
    }
    repeatable = repeatable || if_down == IfDown::read_store || request.contains("token");
    Json result;
    int attempts = 0;
    const auto on_line = [&](const Json& message) {
        attempts = 0;
        for (const Json& warning : member(message, "warnings")) {
            notify("warning: " + text_of(warning));
        }
        throw_if_error(message);
        if (message.contains("cursor")) {
            request["cursor"] = message["cursor"];
            request.erase("lines");
        }
        if (message.contains("ok")) {
            result = message["ok"];
        } else if (on_message) {
            on_message(message);
        }
    };
    while (true) {
        try {
            relay(request, if_down, on_line);
            return result;
        } catch (const Error& failure) {
            if (failure.code() != kBroken || !repeatable || ++attempts == kMostAttempts) {
                throw;
            }
        }
    }
}

}  // namespace pastor::cli
