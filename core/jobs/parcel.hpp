#pragma once

#include <vector>

#include "core/base/json_fwd.hpp"
#include "core/base/names.hpp"
#include "core/base/time.hpp"

namespace pastor {

enum class ParcelKind { comment, hand_back, finish, hook, push };
constexpr auto names(ParcelKind) {
    return std::array{"comment", "hand-back", "finish", "hook", "push"};
}

enum class ParcelState { review, pending, sent, dropped, failed };
constexpr auto names(ParcelState) {
    return std::array{"review", "pending", "sent", "dropped", "failed"};
}

/// Something that the head owes the outside world. It is stored in the transaction that caused it.
struct Parcel {
    std::int64_t id = 0;
    ParcelKind kind = ParcelKind::hook;
    ParcelState state = ParcelState::pending;
    std::string connector;
    /// For a hook, which of the connector's; its command, so that a manifest may be reordered.
    std::vector<std::string> hook;
    std::optional<std::string> job;
    std::optional<std::int64_t> task;
    /// The line of JSON for the step's stdin.
    std::string input;
    int attempts = 0;
    Time created_at;
    Time due_at;
    std::optional<std::string> error;

    /// The parcels of one lane go one at a time.
    std::string lane() const { return connector + "." + name_of(kind); }
};
PASTOR_JSON(Parcel);

}  // namespace pastor
