#pragma once

#include "core/protocol/events.hpp"

namespace pastor {

enum class Delivery { branch, pr };
constexpr auto names(Delivery) { return std::array{"branch", "pr"}; }

/// Where the head is to push a task's change.
struct Destination {
    Delivery as = Delivery::pr;
    /// The repository's web address, such as https://github.com/owner/name.
    std::string url;
    /// Its API, if the config names one.
    std::optional<std::string> api_url;

    bool operator==(const Destination&) const = default;
};
PASTOR_JSON(Destination);

/// What the head knows of a task's own folder on its machine.
struct Workspace {
    /// `open` has a round whose changes have not been collected. An `unchanged`, `kept` or
    /// `discarded` one is removed from the machine.
    enum class State { open, unchanged, changed, delivering, kept, discarded };

    /// What a person or a job has asked for, until the machine has done it.
    struct Wish {
        /// Without a `destination`: the branch in the machine's repo, or nothing for a bundle
        /// alone.
        std::optional<std::string> branch;
        std::optional<Destination> destination;
    };

    State state = State::open;
    Checkout checkout;
    event::Changed changes;
    std::optional<Wish> wish;
    /// How much of the bundle the head has, in bytes, and whether that is all.
    std::int64_t bundle_bytes = 0;
    bool has_bundle = false;
    /// Such as "branch pastor/t-7 on desk", or a pull request's address.
    std::optional<std::string> kept_as;
    /// Why the last wish failed.
    std::optional<std::string> error;

    /// Whether it has, or may have, a change of which the head holds no bundle.
    bool is_only_on_machine() const {
        return state == State::open ||
               (state == State::changed && !changes.tip.empty() && !has_bundle);
    }
    /// Whether it waits for a person to keep or discard it.
    bool is_held() const {
        return state == State::open || state == State::changed || state == State::delivering;
    }
};
constexpr auto names(Workspace::State) {
    return std::array{"open", "unchanged", "changed", "delivering", "kept", "discarded"};
}
PASTOR_JSON(Workspace::Wish);
PASTOR_JSON(Workspace);

/// Whether git would take it for the name of a ref, and never for an option or a refspec.
bool is_ref_name(std::string_view name);

}  // namespace pastor
