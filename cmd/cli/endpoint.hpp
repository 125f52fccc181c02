#pragma once

#include <functional>
#include <optional>

#include "core/base/files.hpp"
#include "core/base/json_fwd.hpp"
#include "core/base/names.hpp"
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

/// Where a command's requests go: the head, or inside a task its keeper.
class Endpoint {
public:
    using OnMessage = std::function<void(const Json&)>;

    virtual ~Endpoint() = default;

    /// Returns the result or throws the error. The messages of a long answer go to `on_message`.
    ///
    /// If the head dies meanwhile, a request that only reads or that has a "token" is made again,
    /// from the last "cursor" that it was given.
    Json call(Json request, IfDown if_down, const OnMessage& on_message = {});

    /// Passes on one request and every line of its answer, as they are.
    void relay(const Json& request, IfDown if_down, const OnMessage& on_line);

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
};

}  // namespace pastor::cli
