#pragma once

#include "core/base/files.hpp"
#include "core/base/process.hpp"
#include "core/config/config.hpp"
#include "core/config/table.hpp"
#include "core/settings/types.hpp"

// The readers that `load_config` is made of.
namespace pastor {

constexpr std::string_view kNotSupported = "this version of pastor does not support it";

struct Context {
    Config& config;
    fs::path folder;
    Strings agent_kinds;

    /// False when pastor.toml did not parse, so that each use of its names is not blamed too.
    bool names_known = true;

    /// A path on the head. One that is not absolute is taken from the config's folder.
    fs::path path_of(std::string_view written) const {
        return folder / expand_home(written, variable("HOME"));
    }
};

/// Reads each setting that may stand in that kind of layer.
Layer read_layer(Table& table, settings::LayerKind kind, const Context& context);
/// A job's `model` and `priority` are templates, and are not read here.
Layer read_job_layer(Table& table, const Config& config);
/// Whether it says `budget = "none"`.
bool turns_budget_off(Table& table);
Strings read_patterns(Table& table, const std::string& key);
/// A program with its first arguments.
Strings read_command(Table& table);
LeastRoom read_least_room(Table& table, const LeastRoom& inherited);
void check_variable_names(Table& table, const std::string& key, const Strings& names);
StringMap read_env(Table& table, bool allow_secrets);
void check_name(Table& table, const std::string& key, std::string_view name, bool allow_capitals);

std::map<std::string, Profile> read_profiles(Table& built_in, Table& settings);

/// Adds the entries of a file's `[prices]`.
void read_prices(Table& file, Prices& prices);
/// `[providers]`, `[approver]` and `[prices]`.
void read_providers(Table& settings, Config& config);
McpServer read_mcp_server(Table& table);
Notifier read_notifier(Table& table, const Context& context);
void read_repos(Table& settings, Context& context);
/// From the text of a `kRecipeFile`.
Recipe read_recipe(std::string_view text, Problems& problems);

/// The rest of pastor.toml. Needs the profiles.
void read_settings(Table& settings, Context& context);

/// The keys of a `[[pool]]` that a `[[machine]]` does not have.
void read_pool(Table& table, const Context& context, Machine& machine);

/// flock.toml. Needs the profiles and the models.
void read_fleet(Table& fleet, Context& context);

/// The key `check`: one command, or a list of them.
std::optional<Strings> read_checks(Table& table);

}  // namespace pastor
