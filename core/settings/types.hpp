#pragma once

#include "core/base/json_fwd.hpp"
#include "core/base/names.hpp"
#include "core/base/text.hpp"

namespace pastor {
class Table;
struct Config;
}  // namespace pastor

// The types that a setting can have: how a value is written, and what makes it valid.
namespace pastor::settings {

/// Bits, so that a row can name several.
enum LayerKind : unsigned { kDefaults = 1, kFlock = 2, kMachine = 4, kJob = 8, kTask = 16 };

struct Type;

/// The layer that is being read, and what its values may refer to.
struct Scope {
    LayerKind layer;
    const Config& config;
    const Strings& agent_kinds;
    /// False when pastor.toml did not parse, so that each use of its names is not blamed too.
    bool names_known;
};

/// One key that is being read.
struct Reading : Scope {
    Table& table;
    std::string key;
    const Type& type;
};

/// Reports to the table what is wrong with the value. Returns null if there is no value.
using Reader = Json(const Reading&);

/// Whether a grant includes what is asked for. For a list, both are single entries.
using Covers = bool(const Json& granted, const Json& asked);

/// How a value is written after a flag.
enum class FlagForm { none, bare, text, repeated, comma_list, duration, choice, dollars, count };

Reader read_text, read_text_list, read_text_table, read_boolean, read_number, read_choice,
    read_duration, read_duration_or_never, read_name, read_agent_name, read_agent_names,
    read_model_name, read_model_names, read_profile_name, read_environment, read_variable_names,
    read_tool_patterns, read_approvals, read_approval_timeout, read_budget, read_choices,
    read_server_names, read_commands;
Reader read_size, read_paths, read_rooted_paths, read_hosts, read_image;
Covers is_same, is_no_more, is_same_or_first, covers_host;

struct Type {
    Reader* read;
    FlagForm flag_form = FlagForm::none;
    Covers* covers = is_same;
    /// For a number.
    int least = 0;
    int most = 0;
    /// For a choice, from the weakest.
    Strings (*choices)() = nullptr;
};

constexpr Type kText{read_text, FlagForm::text};
constexpr Type kTextList{read_text_list, FlagForm::repeated};
constexpr Type kTextTable{read_text_table};
constexpr Type kBoolean{read_boolean, FlagForm::bare};
constexpr Type kDuration{read_duration, FlagForm::duration, is_no_more};
constexpr Type kDurationOrNever{read_duration_or_never};
constexpr Type kName{read_name};
constexpr Type kAgentName{read_agent_name, FlagForm::text};
constexpr Type kAgentNames{read_agent_names};
constexpr Type kModelName{read_model_name, FlagForm::text};
constexpr Type kModelNames{read_model_names, FlagForm::comma_list};
constexpr Type kProfileName{read_profile_name, FlagForm::text};
constexpr Type kServerNames{read_server_names, FlagForm::repeated};
constexpr Type kCommands{read_commands, FlagForm::repeated};
constexpr Type kEnvironment{read_environment};
constexpr Type kVariableNames{read_variable_names, FlagForm::repeated};
constexpr Type kPatterns{read_tool_patterns, FlagForm::repeated};
constexpr Type kApprovalTimeout{read_approval_timeout};
constexpr Type kBudget{read_budget, FlagForm::dollars, is_no_more};
constexpr Type kSize{read_size, FlagForm::none, is_no_more};
/// Those that are not rooted, with / or ~/, begin at the repo.
constexpr Type kPaths{read_paths};
constexpr Type kRootedPaths{read_rooted_paths};
constexpr Type kHosts{read_hosts, FlagForm::none, covers_host};
constexpr Type kImage{read_image, FlagForm::none, is_same_or_first};

constexpr Type number_from(int least, int most = 100'000) {
    return {read_number, FlagForm::count, is_no_more, least, most};
}

template <NamedEnum Enum>
constexpr Type choice_of(Reader* read = read_choice) {
    return {read, FlagForm::choice, is_same, 0, 0, [] {
                const auto known = names(Enum{});
                return Strings(known.begin(), known.end());
            }};
}

/// A list of them.
template <NamedEnum Enum>
constexpr Type choices_of() {
    return choice_of<Enum>(read_choices);
}

}  // namespace pastor::settings
