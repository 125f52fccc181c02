#pragma once

#include "core/api/wire.hpp"
#include "core/config/problem.hpp"

namespace pastor::api {

enum class InForce { current, last_good, none };
constexpr auto names(InForce) { return std::array{"current", "last good", "none"}; }

struct ConfigReport {
    std::string folder = {};
    bool ok = false;
    Problems problems = {};
    /// Only a head knows.
    IfSet<Name<InForce>> in_force = {};
};
PASTOR_JSON(ConfigReport);

struct SavedFile {
    std::string file = {};
};
PASTOR_JSON(SavedFile);

/// A machine whose flocks have changed.
struct MachineMove {
    std::string machine = {};
    Strings from = {};
    Strings to = {};
};
PASTOR_JSON(MachineMove);

struct EditedFleet {
    std::string file = {};
    std::optional<std::string> ssh_config = {};
    std::string default_flock = {};
    std::vector<MachineMove> moves = {};
};
PASTOR_JSON(EditedFleet);

enum class FleetVerb {
    add_machine,
    remove_machine,
    move_machine,
    add_flock,
    remove_flock,
    join_flock,
    leave_flock,
    make_default
};
constexpr auto names(FleetVerb) {
    return std::array{"machine.add",  "machine.remove", "machine.move", "flock.add",
                      "flock.remove", "flock.join",     "flock.leave",  "flock.default"};
}

struct ConfigRead {
    static constexpr const char* kName = "config.read";
    static constexpr std::array kRequired{"file"};
    using Reply = std::optional<std::string>;
    std::string file = {};
};
PASTOR_JSON(ConfigRead);

struct ConfigSave {
    static constexpr const char* kName = "config.save";
    static constexpr std::array kRequired{"file", "text"};
    using Reply = SavedFile;
    std::string file = {};
    std::string text = {};
    /// What the file held when the edit began.
    std::optional<std::string> before = {};
};
PASTOR_JSON(ConfigSave);

/// One edit of flock.toml.
struct FleetEdit {
    static constexpr const char* kName = "fleet.edit";
    static constexpr std::array kRequired{"verb"};
    using Reply = EditedFleet;
    FleetVerb verb = {};
    std::optional<std::string> machine = {};
    std::optional<std::string> flock = {};
    std::optional<std::string> description = {};
    // For a new machine.
    std::optional<std::string> ssh = {};
    std::optional<bool> local = {};
    std::optional<std::size_t> max_agents = {};
    std::optional<std::size_t> job_slots = {};
    std::optional<std::size_t> burst = {};
    std::optional<Strings> tags = {};
    // For a new flock.
    Strings machines = {};
    bool is_default = false;
    /// The cap of a machine that joins a flock.
    std::optional<std::size_t> max = {};
    /// Only checks.
    bool dry_run = false;
};
PASTOR_JSON(FleetEdit);

}  // namespace pastor::api
