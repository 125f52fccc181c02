#include "core/settings/merge.hpp"

#include <set>

#include "core/settings/rows.hpp"

namespace pastor::settings {
namespace {

using Source = SettingOrigin::Source;
using Order = std::array<LayerKind, 4>;

constexpr Order kMachineNearer{kDefaults, kFlock, kMachine, kTask};
constexpr Order kFlockNearer{kDefaults, kMachine, kFlock, kTask};

/// What each layer that sets the key says, from the farthest to the nearest.
std::vector<Value> given(const Row& row, const Layers& in, const Order& order = kFlockNearer) {
    std::vector<Value> values;
    for (const LayerKind kind : order) {
        const NamedLayer& named = kind == kDefaults  ? in.defaults
                                  : kind == kFlock   ? in.flock
                                  : kind == kMachine ? in.machine
                                                     : in.task;
        if (Json json = row.members.layer.get(named.layer);
            row.may_stand_in(kind) && !json.is_null()) {
            values.push_back({std::move(json), named.origin});
        }
    }
    return values;
}

Value nearest_of(const std::vector<Value>& values) {
    return values.empty() ? Value{} : values.back();
}

/// Combines the layers in the way that `step` combines two rounds.
Value fold(const Row& row, const Layers& layers, Later& step) {
    Value result;
    for (const Value& value : given(row, layers)) {
        result = step(row, result, value);
    }
    return result;
}

/// Zero for false, and for the weakest choice.
std::ptrdiff_t strength(const Row& row, const Json& value) {
    if (!value.is_string()) {
        return value == true ? 1 : 0;
    }
    const Strings choices = row.type.choices();
    return std::find(choices.begin(), choices.end(), value.get<std::string>()) - choices.begin();
}

/// A single value counts as a list of one.
void add_new_entries(Json& list, const Json& more) {
    std::set<Json> seen(list.begin(), list.end());
    for (const Json& entry : more) {
        if (seen.insert(entry).second) {
            list.push_back(entry);
        }
    }
}

/// As much of `asked` as `granted` covers.
Json covered(const Row& row, const Json& granted, const Json& asked) {
    if (!asked.is_array()) {
        return row.type.covers(granted, asked) ? asked : Json();
    }
    Json entries = Json::array();
    for (const Json& entry : asked) {
        if (std::any_of(granted.begin(), granted.end(),
                        [&](const Json& grant) { return row.type.covers(grant, entry); })) {
            entries.push_back(entry);
        }
    }
    return entries;
}

bool has_result(const Row& row) { return row.members.head.exists() || row.members.round.exists(); }

Json get_result(const Row& row, const Settings& from) {
    const Members& members = row.members;
    return members.head.exists() ? members.head.get(from) : members.round.get(from);
}

void set_result(const Row& row, Settings& into, const Json& value) {
    if (row.members.head.exists()) {
        row.members.head.set(into, value);
    } else {
        row.members.round.set(into, value);
    }
}

void set_origin(const Row& row, Settings& into, const SettingOrigin& origin) {
    if (row.shows == Shows::origin ||
        (row.shows != Shows::nothing && origin.source != Source::built_in)) {
        into.from[std::string(row.key)] = origin;
    } else {
        into.from.erase(std::string(row.key));
    }
}

/// The task's own value if it is not within what the other layers grant; else null.
Json beyond_grant(const Row& row, std::vector<Value> values) {
    if (values.empty() || values.back().origin.source != Source::task) {
        return {};
    }
    Json asked = std::move(values.back().json);
    values.pop_back();
    const Json granted = values.empty() ? get_result(row, Settings{}) : values.back().json;
    const Json within = covered(row, granted, asked);
    for (const Json& entry : asked) {
        if (!contains(within, entry)) {
            return entry;
        }
    }
    return {};
}

}  // namespace

Value merge::flock_over_machine(const Row& row, const Layers& layers) {
    return nearest_of(given(row, layers, kFlockNearer));
}

Value merge::machine_over_flock(const Row& row, const Layers& layers) {
    return nearest_of(given(row, layers, kMachineNearer));
}

Value merge::by_name(const Row& row, const Layers& layers) {
    Value result{Json::object()};
    for (const Value& value : given(row, layers, kMachineNearer)) {
        result.json.update(value.json);
        result.origin = result.origin.and_also(value.origin);
    }
    return result;
}

Value merge::lowest(const Row& row, const Layers& layers) {
    return fold(row, layers, later::lowest);
}

Value merge::strongest(const Row& row, const Layers& layers) {
    return fold(row, layers, later::strongest);
}

Value merge::any_requires(const Row& row, const Layers& layers) {
    const Value value = strongest(row, layers);
    return {Json(!value.json.is_null()), value.origin};
}

Value merge::add_up(const Row& row, const Layers& layers) {
    Value result;
    for (const Value& value : given(row, layers)) {
        add_new_entries(result.json, value.json);
        result.origin = result.origin.and_also(value.origin);
    }
    return result;
}

Value merge::append(const Row& row, const Layers& layers) {
    Value result;
    for (const Value& value : given(row, layers)) {
        std::copy(value.json.begin(), value.json.end(), std::back_inserter(result.json));
        result.origin = result.origin.and_also(value.origin);
    }
    return result;
}

Value merge::add_rules(const Row& row, const Layers& layers) {
    Value result{Json::array()};
    for (const Value& value : given(row, layers)) {
        for (const Json& pattern : value.json) {
            result.json.push_back(Rule{pattern.get<std::string>(), value.origin.text});
        }
    }
    return result;
}

Value merge::narrow(const Row& row, const Layers& layers) {
    const auto values = given(row, layers);
    if (!beyond_grant(row, values).is_null()) {
        throw Error(fmt::format("{}_not_allowed", row.key.substr(0, row.key.find('.'))),
                    "{} asks for more in {} than its flock grants; set that on the flock",
                    layers.task.origin.text, row.key);
    }
    return nearest_of(values);
}

Value merge::narrow_variables(const Row& row, const Layers& layers) {
    const auto values = given(row, layers);
    if (const Json name = beyond_grant(row, values); !name.is_null()) {
        throw Error(
            fmt::format("{}_not_allowed", row.key),
            "{} asks for the variable {}, which {} does not pass; add it to that flock's {}",
            layers.task.origin.text, clip(name.get<std::string>(), 80), layers.flock.origin.text,
            row.key);
    }
    return nearest_of(values);
}

Value merge::where_used(const Row&, const Layers&) { return {}; }

Value later::keep(const Row&, const Value& earlier, const Value&) { return earlier; }

Value later::take_todays(const Row&, const Value&, const Value& today) { return today; }

Value later::keep_unless_task_sets(const Row&, const Value& earlier, const Value& today) {
    return today.origin.source == Source::task ? today : earlier;
}

Value later::lowest(const Row&, const Value& earlier, const Value& today) {
    const bool is_lower = earlier.json.is_null() || today.json < earlier.json;
    return !today.json.is_null() && is_lower ? today : earlier;
}

Value later::strongest(const Row& row, const Value& earlier, const Value& today) {
    return strength(row, today.json) > strength(row, earlier.json) ? today : earlier;
}

Value later::add_up(const Row& row, const Value& earlier, const Value& today) {
    Value both{earlier.json, today.origin};
    add_new_entries(both.json, today.json);
    if (row.shows == Shows::value_if_set && both.json.size() > today.json.size()) {
        both.origin = both.origin.and_also({Source::config, "an earlier round"});
    }
    return both.json.size() > earlier.json.size() ? both : earlier;
}

Value later::intersect(const Row& row, const Value& earlier, const Value& today) {
    return {covered(row, today.json, earlier.json), earlier.origin};
}

Value later::narrow(const Row& row, const Value& earlier, const Value& today) {
    return {covered(row, earlier.json, today.json), earlier.origin};
}

Value merged(std::string_view key, const Layers& layers) {
    for (const Row& row : rows()) {
        if (row.key == key) {
            return row.merge(row, layers);
        }
    }
    throw Error("runtime_error", "there is no setting {}", key);
}

void merge_layers(const Layers& layers, Settings& result) {
    for (const Row& row : rows()) {
        if (has_result(row)) {
            const Value value = row.merge(row, layers);
            if (!value.json.is_null()) {
                set_result(row, result, value.json);
            }
            set_origin(row, result, value.origin);
        }
    }
}

Json values_to_show(const Settings& settings) {
    Json values = Json::object();
    for (const Row& row : rows()) {
        const std::string key(row.key);
        if (row.shows == Shows::value_if_set && settings.from.contains(key)) {
            const Json value = get_result(row, settings);
            const bool is_duration = row.type.flag_form == FlagForm::duration;
            values[key] = is_duration ? Json(format_duration(value.get<Seconds>())) : value;
        }
    }
    return values;
}

void merge_for_later_round(Settings& earlier, const Settings& today) {
    for (const Row& row : rows()) {
        if (has_result(row)) {
            const std::string key(row.key);
            const Value value = row.later(row, {get_result(row, earlier), earlier.origin_of(key)},
                                          {get_result(row, today), today.origin_of(key)});
            set_result(row, earlier, value.json);
            set_origin(row, earlier, value.origin);
        }
    }
}

}  // namespace pastor::settings
