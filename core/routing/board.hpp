#pragma once

#include <functional>

#include "core/routing/accounts.hpp"
#include "core/routing/channel.hpp"
#include "core/routing/live_tasks.hpp"
#include "core/routing/task_index.hpp"
#include "core/tasks/lease.hpp"

namespace pastor {

struct MachineState {
    Channel channel = Channel::connecting;
    std::optional<std::string> error;
    /// The reason, which may be empty, when it is cordoned.
    std::optional<std::string> cordon;
    std::string instance;
    /// What carries the link, such as "libssh".
    std::string carrier;
    std::optional<Room> room;
    /// How much of the runner has been sent, in percent, while it is being installed.
    std::optional<int> installing;
    /// How often a link has ended, or failed to come up.
    int failures = 0;
    /// The answer to the latest `Examine`, and how far the machine's clock was ahead then.
    std::optional<frame::Examined> examined;
    Seconds clock_lead{0};
    /// Rounds running there that this head has no task for. They hold slots.
    std::set<std::string> orphans;
    /// The tasks whose workspaces it has failed to remove, and when each is asked for again.
    std::map<TaskId, Time> failed_removals;
    /// For a pool whose engine has failed: it is not asked again before this.
    Time retry_at;
    /// For a pool's machine: its task's change has been asked for on this link.
    bool is_fetching = false;
};

/// Why the machine is too full for a task. Unless the config names the limits they are 4G and 1G,
/// and spare a plain command, which may be what makes room.
std::optional<std::string> lack_of_room(const Machine& machine, const Room& room, bool for_agent);

/// What routing needs to know about the kinds of agent.
struct AgentRules {
    /// Fits a setup to its agent. Throws an `Error` if that agent cannot enforce it.
    std::function<void(Setup&)> fit;
    /// Whether the setup's agent reads instructions from its repo.
    std::function<bool(const Setup&)> needs_trust;
    /// Whether it uses a model at all.
    std::function<bool(const Setup&)> spends;
};

/// Everything that routing looks at.
struct Board {
    Config config;
    std::map<std::string, MachineState> machines;
    TrustedRepos trusted;
    LiveTasks live;
    TaskIndex index;
    Leases leases;
    Accounts accounts;
    AgentRules agents;
    /// Rounds queued before this were there when the head started, and may have been started by
    /// a newer copy of its database. They wait until their machines have said what they hold.
    Time head_started;
    /// For each plan's `head_folders`.
    StringMap head_folders;

    const MachineState& state_of(const std::string& machine) const;
};

}  // namespace pastor
