#pragma once

#include <map>

#include "core/config/pool.hpp"
#include "core/protocol/plan.hpp"

namespace pastor {

/// One machine of a pool. It is stored before its engine is asked for it, and dropped only once the
/// engine has said that it is gone.
struct Lease {
    enum class State { creating, created, destroying };

    /// "pastor-", the head's id, and random digits. Its link has this name too.
    std::string name;
    std::string pool;
    /// As they were when it was made, since an edit must not hide it from its destroyer.
    Pool terms;
    State state = State::creating;
    std::optional<TaskId> task = {};
    Time created_at = {};
    /// It ends itself once it has had no word from the head for this long.
    Seconds lifetime{0};
    /// Behind by at most `slack`, to spare the disk.
    Time heard_at = {};
    /// Why it could not be destroyed.
    std::optional<std::string> error = {};

    bool is_spare() const { return state != State::destroying && !task; }
    /// How long it may be out of reach before the head gives it up.
    Seconds timeout() const { return task ? lifetime : terms.start_timeout; }
    Seconds slack() const { return timeout() / 10 + Seconds(1); }
};
constexpr auto names(Lease::State) { return std::array{"creating", "created", "destroying"}; }
PASTOR_JSON(Lease);

/// By name.
using Leases = std::map<std::string, Lease>;

/// What a driver's `connect` begins its last words with, when the machine will never answer again.
constexpr std::string_view kGoneMark = "gone: ";

}  // namespace pastor
