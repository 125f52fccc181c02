#pragma once

#include "core/base/json.hpp"
#include "core/settings/settings.hpp"

namespace pastor::settings {

struct Row;

struct NamedLayer {
    const Layer& layer;
    SettingOrigin origin;
};

/// The layers that apply to one task on one machine. A job's is its tasks' own.
struct Layers {
    NamedLayer defaults;
    NamedLayer flock;
    NamedLayer machine;
    NamedLayer task;
};

/// A setting's value, whatever its type. Null if it has none.
struct Value {
    Json json = {};
    SettingOrigin origin = {};
};

/// Gives null if the built-in default is to stay.
using Merge = Value(const Row&, const Layers&);

namespace merge {

/// The nearest layer wins. The task is nearest and the defaults are farthest; these two differ in
/// what lies between.
Merge flock_over_machine, machine_over_flock;
/// For a table: `machine_over_flock` for each of its names.
Merge by_name;
/// Of equal values the farthest layer's is named, since changing a nearer one would not help.
Merge lowest, strongest;
/// True if any layer chooses more than the weakest.
Merge any_requires;
/// The entries of all layers, from the defaults on. `add_up` leaves out those that repeat, and
/// `add_rules` gives each its origin.
Merge add_up, append, add_rules;
/// The flock, else the defaults, grants. A task can ask for less, and is refused if it asks for
/// more.
Merge narrow, narrow_variables;
/// The code that uses the key looks at the layers itself.
Merge where_used;

}  // namespace merge

/// The value for a later round, from the one of the round before and from today's config.
using Later = Value(const Row&, const Value& earlier, const Value& today);

namespace later {

/// These two can loosen a task, or fail to tighten it. For a restriction, take one of the others.
Later keep, take_todays;
/// So that `task resume` can give a new value.
Later keep_unless_task_sets;
Later lowest, strongest, add_up;
/// The earlier entries that are still granted today.
Later intersect;
/// Today's entries, as far as the earlier ones covered them.
Later narrow;

}  // namespace later

/// The value of one key.
Value merged(std::string_view key, const Layers& layers);

/// Throws an `Error` if the task asks for more than it is granted.
void merge_layers(const Layers& layers, Settings& result);

/// By key, the value of each `Shows::value_if_set` setting that a layer has set.
Json values_to_show(const Settings& settings);

/// Turns the settings of one round into those of the next.
void merge_for_later_round(Settings& earlier, const Settings& today);

}  // namespace pastor::settings
