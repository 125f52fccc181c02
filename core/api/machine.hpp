#pragma once

#include "core/api/head.hpp"
#include "core/protocol/checks.hpp"
#include "core/routing/channel.hpp"
#include "core/tasks/task.hpp"

namespace pastor::api {

struct MachineRow {
    std::string name = {};
    std::string host = {};
    std::string endpoint = {};
    Name<Channel> channel = {};
    std::optional<std::string> transport = {};
    /// The reason, which may be empty, when it is cordoned.
    std::optional<std::string> cordon = {};
    /// The first of `flocks`.
    std::string flock = {};
    Strings flocks = {};
    int live = 0;
    int max_agents = 0;
    int job_slots = 0;
    int burst = 0;
    Strings tags = {};
    std::optional<std::string> profile = {};
    std::size_t orphans = 0;
    std::optional<Room> free = {};
    std::optional<std::string> error = {};
    std::optional<std::string> description = {};
};
PASTOR_JSON(MachineRow);

struct MachineDescription : MachineRow {
    /// Those that have a round on it.
    std::vector<TaskId> tasks = {};
};
PASTOR_JSON(MachineDescription);

struct MachineListing {
    HeadRow head = {};
    std::vector<MachineRow> machines = {};
};
PASTOR_JSON(MachineListing);

struct MachineList {
    static constexpr const char* kName = "machine.list";
    using Reply = MachineListing;
    std::optional<std::string> flock = {};
};
PASTOR_JSON(MachineList);

struct MachineDescribe {
    static constexpr const char* kName = "machine.describe";
    static constexpr std::array kRequired{"name"};
    using Reply = MachineDescription;
    std::string name = {};
};
PASTOR_JSON(MachineDescribe);

struct MachineCordon {
    static constexpr const char* kName = "machine.cordon";
    static constexpr std::array kRequired{"name", "cordoned"};
    using Reply = MachineDescription;
    std::string name = {};
    bool cordoned = false;
    std::string reason = {};
};
PASTOR_JSON(MachineCordon);

}  // namespace pastor::api
