#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/base/json_fwd.hpp"
#include "core/base/names.hpp"
#include "core/base/text.hpp"
#include "core/base/time.hpp"
#include "core/config/pool.hpp"
#include "core/config/provider.hpp"
#include "core/config/sandbox.hpp"
#include "core/spending/limits.hpp"
#include "core/spending/prices.hpp"

namespace pastor {

enum class Priority { low, normal, high, critical };
constexpr auto names(Priority) { return std::array{"low", "normal", "high", "critical"}; }

enum class SummaryPolicy { ask, require, off };
constexpr auto names(SummaryPolicy) { return std::array{"ask", "require", "off"}; }

/// How far a profile lets a task reach, from the strictest.
enum class Mode { read_only, workspace, full };
constexpr auto names(Mode) { return std::array{"read-only", "workspace", "full"}; }

enum class Approvals { risky, all, refuse, automatic };
constexpr auto names(Approvals) { return std::array{"risky", "all", "refuse", "auto"}; }

/// What becomes of an agent's task on a machine that cannot run the guard.
enum class GuardPolicy { automatic, required };
constexpr auto names(GuardPolicy) { return std::array{"auto", "required"}; }

enum class SshClient { libssh, openssh };
constexpr auto names(SshClient) { return std::array{"libssh", "openssh"}; }

/// The settings that the defaults, a flock, a machine or a task may give. `resolve` ranks them.
struct Layer {
    std::optional<std::string> agent;
    std::optional<Strings> agent_args;
    std::optional<std::string> profile;
    std::optional<std::string> model;
    std::optional<Priority> priority;
    std::optional<Seconds> timeout;
    std::optional<SummaryPolicy> summary;
    /// Zero stands for "never".
    std::optional<Seconds> age_after;
    /// The agent to use for each kind, when a model asks for that kind.
    StringMap agents;
    StringMap env;
    Strings allow;
    Strings deny;
    Strings ask;
    std::optional<Approvals> approvals;
    std::optional<Seconds> approval_timeout;
    std::optional<GuardPolicy> guard;
    /// The secret-like variables of the machine that a task may have.
    std::optional<Strings> pass_env;
    std::optional<Isolation> isolation;
    SandboxLayer sandbox;
    Strings no_touch;
    /// What workspace mode may write besides its usual places.
    Strings writable;
    std::optional<Strings> allowed_agents;
    Limits limits;
    /// The models to move to, in order, while the task's own is at a usage limit.
    std::optional<Strings> fallback;
    std::optional<Seconds> silent_after;

    bool operator==(const Layer&) const = default;
};
PASTOR_JSON(Layer);

/// What a machine must have free, in bytes, to be given a task.
struct LeastRoom {
    std::optional<std::int64_t> disk;
    std::optional<std::int64_t> memory;
};

/// What a setup calls the kind of every agent that is known only by its `command`.
constexpr const char* kDeclaredKind = "command";

struct Agent {
    std::string kind;
    /// In place of the kind's usual program name, with its first arguments.
    Strings command = {};
    /// Its kind is none that pastor has an adapter for.
    bool is_declared = false;
    StringMap env = {};
    std::optional<std::string> provider = {};
    /// Names a login that several machines or agents share, with its usage limits.
    std::optional<std::string> account = {};
};

struct Model {
    std::string kind;
    Strings args;
};

/// A tool pattern and the layer that it came from, such as "flock sandbox".
struct Rule {
    std::string pattern;
    std::string from;
    /// The built-in deny of `rm -rf`, which does not cover the workspace and the temp folder.
    bool spares_workspace = false;

    bool operator==(const Rule&) const = default;
};
PASTOR_JSON(Rule);
using Rules = std::vector<Rule>;

/// A profile with all that it inherits.
struct Profile {
    bool built_in = false;
    std::optional<std::string> description;
    std::optional<std::string> extends;
    /// Its ancestors, oldest first, and then itself.
    Strings chain;
    Mode mode = Mode::workspace;
    Rules allow;
    Rules deny;
    Rules ask;
};

/// How the head reaches a machine.
struct Address {
    enum class Kind { local, ssh, command, pull, pool };
    Kind kind = Kind::local;
    std::string ssh;
    SshClient client = SshClient::libssh;
    std::optional<std::string> ssh_config;
    /// For a pool, the name of its driver.
    Strings command;

    /// The ssh target or the command line; else "local" or "pull".
    std::string endpoint() const;

    bool operator==(const Address&) const = default;
};

struct Machine {
    std::string name;
    std::optional<std::string> description;
    Address address;
    int max_agents = 2;
    int job_slots = 1;
    int burst = 1;
    /// In place of its flock's `sandbox.max_sandboxes`.
    std::optional<int> max_sandboxes;
    /// Its own, else the defaults'.
    LeastRoom least_room;
    Strings tags;
    Layer layer;
    std::optional<Pool> pool;
    /// The `local` that stands in when flock.toml declares nothing.
    bool is_implicit = false;
};

/// How many tasks a flock may run on a machine: `share` by right, and up to `max` while no other
/// flock waits for its own share.
struct Cap {
    int share = 0;
    int max = 0;
};

struct Flock {
    std::string name;
    std::optional<std::string> description;
    bool is_default = false;
    /// Whether its tasks may list and read all other tasks.
    bool read_fleet = false;
    std::optional<double> daily_budget;
    /// A member without a cap is limited by its own slots alone.
    std::map<std::string, std::optional<Cap>> members;
    Layer layer;
};

/// Where copies of the audit trail go.
struct AuditTargets {
    /// A socket's path, or a udp:// or tcp:// address.
    std::optional<std::string> syslog;
    std::optional<std::string> url;
};

/// pastor.toml and flock.toml, checked: every name in it refers to something.
struct Config {
    /// A machine that is silent for this long counts as lost.
    Seconds request_timeout{60};
    int max_tasks_per_run = 5;
    LeastRoom least_room;
    std::optional<std::string> ssh_config;
    AuditTargets audit;
    /// For a task that no layer gives a budget.
    std::optional<double> default_budget = 10;
    Layer defaults;
    std::map<std::string, Agent> agents;
    std::map<std::string, Provider> providers;
    std::optional<ApproverModel> approver;
    Prices prices;
    std::map<std::string, Model> models;
    std::map<std::string, Profile> profiles;
    std::vector<Flock> flocks;
    std::vector<Machine> machines;

    /// A name that has no table is an agent of its own kind.
    Agent agent(const std::string& name) const;

    const Flock* find_flock(std::string_view name) const;
    const Machine* find_machine(std::string_view name) const;

    /// These throw an `Error` that suggests the nearest name.
    const Flock& flock(std::string_view name) const;
    const Machine& machine(std::string_view name) const;
    const Profile& profile(const std::string& name) const;
    const Model& model(const std::string& name) const;
    const Provider& provider(const std::string& name) const;

    const Flock& default_flock() const;

    /// The machine's flocks, the default one first.
    std::vector<const Flock*> flocks_of(const std::string& machine) const;
};

template <typename Named>
Strings names_of(const std::vector<Named>& things) {
    Strings list;
    list.reserve(things.size());
    for (const auto& thing : things) {
        list.push_back(thing.name);
    }
    return list;
}

}  // namespace pastor
