#pragma once

#include "core/config/address.hpp"
#include "core/config/mcp.hpp"
#include "core/config/notifier.hpp"
#include "core/config/pool.hpp"
#include "core/config/provider.hpp"
#include "core/config/repo.hpp"
#include "core/settings/settings.hpp"
#include "core/spending/prices.hpp"

namespace pastor {

/// What a machine must have free, in bytes, to be given a task.
struct LeastRoom {
    std::optional<std::int64_t> disk;
    std::optional<std::int64_t> memory;
};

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

    bool is_heads_computer() const { return !pool && address.kind == Address::Kind::local; }
};

/// In the order of flock.toml. There may be thousands, so they are indexed.
class Machines {
public:
    void add(Machine machine);

    const Machine* find(std::string_view name) const;
    std::vector<const Machine*> pools() const;

    auto begin() const { return all_.begin(); }
    auto end() const { return all_.end(); }
    std::size_t size() const { return all_.size(); }
    bool empty() const { return all_.empty(); }
    const Machine& operator[](std::size_t index) const { return all_[index]; }

private:
    std::vector<Machine> all_;
    std::map<std::string, std::size_t, std::less<>> by_name_;
    std::vector<std::size_t> pools_;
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

/// The age at which each is pruned. Without one, it stays.
struct Retention {
    std::optional<Seconds> tasks = {};
    std::optional<Seconds> events = {};
    std::optional<Seconds> audit = {};
};

/// pastor.toml and flock.toml, checked: every name in it refers to something.
struct Config {
    /// A machine that is silent for this long counts as lost.
    Seconds request_timeout{60};
    int max_tasks_per_run = 5;
    LeastRoom least_room;
    std::optional<std::string> ssh_config;
    AuditTargets audit;
    Retention retention;
    /// For a task that no layer gives a budget.
    std::optional<double> default_budget = 10;
    /// Whether `task run` with no repo takes the one that it is run in.
    std::optional<bool> use_current_repo;
    /// The head's own.
    std::string home;
    Layer defaults;
    std::map<std::string, Agent> agents;
    std::map<std::string, Provider> providers;
    std::optional<ApproverModel> approver;
    Prices prices;
    std::map<std::string, Model> models;
    std::map<std::string, Profile> profiles;
    std::map<std::string, RepoConfig> repos;
    std::map<std::string, McpServer> mcp;
    std::map<std::string, Notifier> notifiers;
    std::vector<Flock> flocks;
    Machines machines;

    /// A name that has no table is an agent of its own kind.
    Agent agent(const std::string& name) const;

    const Flock* find_flock(std::string_view name) const;
    const Machine* find_machine(std::string_view name) const;
    /// The table with this path, in which `~` may be written out.
    const RepoConfig* repo_at(std::string_view path) const;
    const RepoConfig* repo_around(std::string_view path) const;

    /// These throw an `Error` that suggests the nearest name.
    const Flock& flock(std::string_view name) const;
    const Machine& machine(std::string_view name) const;
    const Profile& profile(const std::string& name) const;
    const Model& model(const std::string& name) const;
    const Provider& provider(const std::string& name) const;

    const RepoConfig& repo(const std::string& name) const;
    const Flock& default_flock() const;

    /// The machine's flocks, the default one first.
    std::vector<const Flock*> flocks_of(const std::string& machine) const;
};

template <typename Range>
Strings names_of(const Range& things) {
    Strings list;
    list.reserve(things.size());
    for (const auto& thing : things) {
        list.push_back(thing.name);
    }
    return list;
}

}  // namespace pastor
