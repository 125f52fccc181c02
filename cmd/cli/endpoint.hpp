#pragma once

#include <functional>
#include <optional>

#include "core/api/wire.hpp"
#include "core/base/files.hpp"
#include "core/config/client.hpp"

namespace pastor::cli {

/// What to do when no head is running.
enum class IfDown {
    start_head,
    /// The answer is all in the database, so a stopped head can stay stopped.
    read_store,
    fail,
};
constexpr auto names(IfDown) { return std::array{"start", "read", "fail"}; }

/// A reply, with the JSON that it came as. `--json` prints that, and so keeps the fields of a
/// newer head.
template <typename Reply>
struct Received : Reply {
    explicit Received(Json message) : Reply(read(message)), json(std::move(message)) {}

    Json json;

private:
    static Reply read(const Json& message) {
        try {
            return message.get<Reply>();
        } catch (const std::exception&) {
            throw Error("protocol_error", "this pastor cannot read the head's answer: {:.200}",
                        trim(json_line(message)));
        }
    }
};

template <typename Op>
Json message_of(const Op& request) {
    if constexpr (std::is_empty_v<Op>) {
        return api::request_message(Op::kName, {});
    } else {
        return api::request_message(Op::kName, request);
    }
}

/// Where a command's requests go: the head, or inside a task its keeper.
class Endpoint {
public:
    using OnMessage = std::function<void(const Json&)>;

    virtual ~Endpoint() = default;

    /// Returns the reply or throws the error.
    ///
    /// If the head dies meanwhile, a request that only reads, is `kRepeatable` or has a "token" is
    /// made again, from the last "cursor" that it was given.
    template <typename Op>
    Received<typename Op::Reply> call(const Op& request, IfDown if_down = IfDown::start_head) {
        return Received<typename Op::Reply>(
            exchange(message_of(request), if_down, kRepeats<Op>, {}));
    }

    /// The same for a long answer.
    template <typename Op>
    Received<typename Op::Reply> call(
        const Op& request, IfDown if_down,
        const std::function<void(const Received<typename Op::Update>&)>& on_update) {
        const auto on_message = [&](const Json& message) {
            on_update(Received<typename Op::Update>(message));
        };
        return Received<typename Op::Reply>(
            exchange(message_of(request), if_down, kRepeats<Op>, on_message));
    }

    /// Passes on one request and every line of its answer, as they are.
    virtual void relay(const Json& request, IfDown if_down, const OnMessage& on_line);

    /// A connection for the caller to speak on; and its return, between two requests.
    Fd open(IfDown if_down) { return connect(if_down); }
    virtual void give_back(Fd /*connection*/, IfDown /*if_down*/) {}

    /// Takes the value of `--head`.
    virtual void aim(const std::string& /*target*/) {}
    /// Nothing for a head on this computer.
    virtual std::optional<RemoteHead> remote() const { return std::nullopt; }

    /// The task that this process runs inside.
    static std::optional<std::int64_t> current_task();

protected:
    virtual Fd connect(IfDown if_down) = 0;

private:
    template <typename Op>
    static constexpr bool kRepeats = requires {
        requires Op::kRepeatable;
    };

    Json exchange(Json request, IfDown if_down, bool repeatable, const OnMessage& on_message);
};

}  // namespace pastor::cli
