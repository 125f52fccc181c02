#pragma once

#include <span>

#include "core/settings/merge.hpp"
#include "core/settings/types.hpp"

namespace pastor::settings {

/// A member of `Owner`, whatever its type. Values pass through it as JSON.
template <typename Owner>
struct Member {
    /// Such as "containment.sandbox.pids". It is stored under this path, so never rename one.
    std::string_view path = {};
    Json (*get)(const Owner&) = nullptr;
    void (*set)(Owner&, const Json&) = nullptr;

    bool exists() const { return get != nullptr; }
};

struct Members {
    /// Its `get` gives null if the layer does not set the key.
    Member<Layer> layer;
    /// The merged value is in one of these, or in neither if the key is used from its layers.
    Member<HeadSettings> head = {};
    Member<RoundSettings> round = {};
};

/// What `task describe` has of a key from its row alone. A key that does not show its value this
/// way has a field and a line of its own there, or none.
enum class Shows { value_if_set, origin, origin_if_set, nothing };

/// A flag of `task run`.
struct Flag {
    /// Such as "--timeout DURATION". Empty if the key has no flag.
    std::string_view synopsis = {};
    std::string_view help = {};
    /// Whether a line of a batch may set the key too. Only for a value that is text.
    bool in_batch = false;
};

/// All that pastor knows about one setting.
struct Row {
    /// As it is written in TOML. "sandbox.pids" is `pids` in the `sandbox` table.
    std::string_view key;
    Members members;
    Type type;
    /// The `LayerKind`s in which it may stand.
    unsigned layers;
    Merge& merge;
    Later& later;
    Shows shows = Shows::value_if_set;
    Flag flag = {};

    bool may_stand_in(LayerKind kind) const { return (layers & kind) != 0; }
};

std::span<const Row> rows();

}  // namespace pastor::settings
