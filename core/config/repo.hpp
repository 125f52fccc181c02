#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/base/json_fwd.hpp"
#include "core/base/text.hpp"
#include "core/base/time.hpp"

namespace pastor {

/// A repo's own `Recipe`, at its root.
constexpr const char* kRecipeFile = ".pastor.toml";
constexpr std::size_t kMostServices = 16;

/// A program that runs beside the agent, for as long as a round lasts.
struct Service {
    std::string command;
    /// Succeeds once the service can be used. Without it, the service is not waited for.
    std::optional<std::string> ready = {};
    Seconds ready_timeout{60};

    bool operator==(const Service&) const = default;
};
PASTOR_JSON(Service);

/// What a repo may say for itself, since none of it grants anything.
struct Recipe {
    std::optional<std::string> setup;
    /// The files that decide what `setup` makes. Without it, all of them do.
    std::optional<Strings> cache_key;
    std::map<std::string, Service> services;
    /// Commands that a change has to pass, and the patterns of the files that are tests.
    Strings checks = {};
    Strings tests = {};

    /// Takes from `other` what this leaves open of the set-up and the services.
    void fill_from(const Recipe& other);

    bool operator==(const Recipe&) const = default;
};
PASTOR_JSON(Recipe);

/// A `[repos.NAME]`.
struct RepoConfig {
    /// Empty for a repo that has no table.
    std::string name;
    std::string path;
    Recipe recipe;
    /// The hosts and the machine's variables that only the set-up gets.
    Strings setup_network;
    Strings setup_env;
    Seconds setup_timeout = std::chrono::minutes(30);
    Strings copy;
    std::vector<int> forward;
    StringMap env;
    bool submodules = false;
    /// Programs, or folders with a `bin`, that a sandbox gets read-only and first on its PATH.
    Strings toolchains;
    bool overlay = true;

    bool operator==(const RepoConfig&) const = default;
};
/// Without `env`, which is merged into the task's own.
PASTOR_JSON(RepoConfig);

/// The keys of a repo's table that give a task something of the user's.
enum class RepoGrant { copy, forward };
constexpr auto names(RepoGrant) { return std::array{"copy", "forward"}; }

/// A repo's table as it applies to one task.
struct Preparation {
    RepoConfig repo;
    /// Whether it may have ignored files of the user's clone.
    bool may_copy = true;
    /// Those of the task's `env` that the set-up gets too. The rest is the agent's.
    Strings shared_variables;
    /// What the task does not get of the table, and why.
    Strings notes;

    bool empty() const { return *this == Preparation{}; }
    bool operator==(const Preparation&) const = default;
};
PASTOR_JSON(Preparation);

}  // namespace pastor
