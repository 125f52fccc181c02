#include "core/config/config.hpp"

#include "core/base/error.hpp"
#include "core/base/files.hpp"

namespace pastor {
namespace {

Error unknown(const std::string& what, std::string_view name, const Strings& known) {
    return {"unknown_" + what, "there is no {} \"{}\"; {}", what, clip(name, 80),
            suggest(name, known)};
}

}  // namespace

void Machines::add(Machine machine) {
    by_name_.emplace(machine.name, all_.size());
    if (machine.pool) {
        pools_.push_back(all_.size());
    }
    all_.push_back(std::move(machine));
}

const Machine* Machines::find(std::string_view name) const {
    const auto found = by_name_.find(name);
    return found != by_name_.end() ? &all_[found->second] : nullptr;
}

std::vector<const Machine*> Machines::pools() const {
    std::vector<const Machine*> found;
    found.reserve(pools_.size());
    for (const std::size_t index : pools_) {
        found.push_back(&all_[index]);
    }
    return found;
}

Agent Config::agent(const std::string& name) const {
    const auto found = agents.find(name);
    return found != agents.end() ? found->second : Agent{name};
}

const Flock* Config::find_flock(std::string_view name) const {
    const auto found = std::find_if(flocks.begin(), flocks.end(),
                                    [&](const Flock& flock) { return flock.name == name; });
    return found != flocks.end() ? &*found : nullptr;
}

const Machine* Config::find_machine(std::string_view name) const { return machines.find(name); }

const Flock& Config::flock(std::string_view name) const {
    const Flock* found = find_flock(name);
    return found != nullptr ? *found : throw unknown("flock", name, names_of(flocks));
}

const Machine& Config::machine(std::string_view name) const {
    const Machine* found = find_machine(name);
    return found != nullptr ? *found : throw unknown("machine", name, names_of(machines));
}

const Profile& Config::profile(const std::string& name) const {
    const auto found = profiles.find(name);
    return found != profiles.end() ? found->second
                                   : throw unknown("profile", name, keys_of(profiles));
}

const Model& Config::model(const std::string& name) const {
    const auto found = models.find(name);
    return found != models.end() ? found->second : throw unknown("model", name, keys_of(models));
}

const Provider& Config::provider(const std::string& name) const {
    const auto found = providers.find(name);
    return found != providers.end() ? found->second
                                    : throw unknown("provider", name, keys_of(providers));
}

const RepoConfig& Config::repo(const std::string& name) const {
    const auto found = repos.find(name);
    return found != repos.end() ? found->second : throw unknown("repo", name, keys_of(repos));
}

const RepoConfig* Config::repo_around(std::string_view path) const {
    for (const auto& [name, table] : repos) {
        if (expand_home(path, home).starts_with(expand_home(table.path, home) + "/")) {
            return &table;
        }
    }
    return nullptr;
}

const RepoConfig* Config::repo_at(std::string_view path) const {
    for (const auto& [name, table] : repos) {
        if (expand_home(table.path, home) == expand_home(path, home)) {
            return &table;
        }
    }
    return nullptr;
}

const Flock& Config::default_flock() const {
    for (const auto& candidate : flocks) {
        if (candidate.is_default) {
            return candidate;
        }
    }
    throw Error("config_error", "no flock is the default; run `pastor config check`");
}

std::vector<const Flock*> Config::flocks_of(const std::string& machine) const {
    std::vector<const Flock*> found;
    for (const auto& candidate : flocks) {
        if (candidate.members.contains(machine)) {
            found.insert(candidate.is_default ? found.begin() : found.end(), &candidate);
        }
    }
    return found;
}

}  // namespace pastor
