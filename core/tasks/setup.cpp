#include "core/tasks/setup.hpp"

#include "core/config/config.hpp"
#include "core/settings/merge.hpp"
#include "core/tasks/preparation.hpp"

namespace pastor {
namespace {

using settings::NamedLayer;

settings::Layers layers_of(const Config& config, const Flock& flock, const Machine& machine,
                           const Request& request) {
    using Source = SettingOrigin::Source;
    return {{config.defaults, {Source::config, "defaults"}},
            {flock.layer, {Source::config, "flock " + flock.name}},
            {machine.layer, {Source::config, (machine.pool ? "pool " : "machine ") + machine.name}},
            {request.layer, {Source::task, request.origin}}};
}

/// Merges the layers by the table of settings, and then applies the rules that span several keys.
class Resolver {
public:
    Resolver(const Config& config, const Flock& flock, const Machine& machine,
             const Request& request)
        : config_(config),
          request_(request),
          in_(layers_of(config, flock, machine, request)),
          pool_(machine.pool),
          is_heads_computer_(machine.is_heads_computer()) {
        setup_.has_daily_budget = flock.daily_budget.has_value();
    }

    Setup run(bool began_in_place) {
        settings::merge_layers(in_, setup_);
        if (!setup_.limits.budget) {
            setup_.limits.budget = config_.default_budget;
        }
        match_kinds();
        require_allowed_agent();
        const RepoConfig* repo = request_.repo ? config_.repo_at(*request_.repo) : nullptr;
        setup_.preparation = preparation_for(repo, request_, in_.flock);
        if (const RepoConfig* outer =
                repo == nullptr && request_.repo ? config_.repo_around(*request_.repo) : nullptr) {
            setup_.preparation.notes.push_back(fmt::format(
                "[repos.{0}] does not apply to a folder inside that repo; use --repo {0}",
                outer->name));
        }
        if (repo != nullptr && !began_in_place && needs_workspace(*repo) && !is_read_only()) {
            raise_isolation(Isolation::worktree,
                            {SettingOrigin::Source::config, "repo " + repo->name});
        }
        apply_checks(began_in_place ? nullptr : repo);
        apply_isolation();
        apply_preparation(setup_);
        apply_agent();
        apply_profile();
        apply_mcp();
        apply_approvals();
        return std::move(setup_);
    }

private:
    std::string kind_of(const std::string& agent) const { return config_.agent(agent).kind; }

    /// A model belongs to one kind of agent, and so does a flock that names an agent.
    void match_kinds() {
        const bool agent_named = in_.task.layer.agent.has_value();
        const auto& flock_agent = in_.flock.layer.agent;
        std::string wanted = kind_of(flock_agent && !agent_named ? *flock_agent : setup_.agent);
        if (setup_.model) {
            wanted = config_.model(*setup_.model).kind;
        }
        if (wanted == kind_of(setup_.agent)) {
            return;
        }
        if (agent_named && !in_.task.layer.model) {
            setup_.model.reset();  // It was inherited, and meant for another agent.
            return;
        }
        if (!agent_named && seek_agent(wanted)) {
            return;
        }
        throw Error("model_kind_mismatch",
                    "{} needs an agent of kind {}, but agent {} ({}) is of kind {}; choose one "
                    "that matches",
                    setup_.model ? "model " + *setup_.model : in_.flock.origin.text, wanted,
                    setup_.agent, setup_.origin_of("agent").text, kind_of(setup_.agent));
    }

    bool seek_agent(const std::string& kind) {
        for (const NamedLayer* source : {&in_.machine, &in_.flock, &in_.defaults}) {
            const auto listed = source->layer.agents.find(kind);
            const auto agent =
                listed != source->layer.agents.end() ? listed->second : source->layer.agent;
            if (agent && kind_of(*agent) == kind) {
                setup_.agent = *agent;
                setup_.from["agent"] = source->origin;
                return true;
            }
        }
        return false;
    }

    void require_allowed_agent() const {
        for (const NamedLayer* source : {&in_.defaults, &in_.flock}) {
            if (const auto& allowed = source->layer.allowed_agents;
                allowed && !contains(*allowed, setup_.agent)) {
                throw Error(
                    "agent_not_allowed",
                    "agent {} is not among the allowed_agents of {} ({}); choose one with --agent",
                    clip(setup_.agent, 80), source->origin.text,
                    allowed->empty() ? "none" : join(*allowed, ", "));
            }
        }
    }

    void apply_agent() {
        const Agent agent = config_.agent(setup_.agent);
        setup_.kind = agent.is_declared ? kDeclaredKind : agent.kind;
        setup_.provider = agent.provider;
        if (agent.provider) {
            setup_.api = config_.provider(*agent.provider).api;
        }
        setup_.account = agent.account;
        setup_.command = agent.command;
        for (const auto& [name, value] : agent.env) {
            setup_.env[name] = value;
            std::erase(setup_.preparation.shared_variables, name);
        }
        if (setup_.model) {
            setup_.model_args = config_.model(*setup_.model).args;
        }
        for (const NamedLayer* source : {&in_.task, &in_.machine, &in_.flock, &in_.defaults}) {
            const Layer& layer = source->layer;
            if (layer.agent_args && layer.agent.value_or(setup_.agent) == setup_.agent) {
                setup_.agent_args = *layer.agent_args;
                setup_.from["agent_args"] = source->origin;
                break;
            }
        }
    }

    bool is_read_only() const {
        return setup_.profile && config_.profile(*setup_.profile).mode == Mode::read_only;
    }

    void raise_isolation(Isolation level, const SettingOrigin& by) {
        if (level > setup_.containment.level) {
            setup_.containment.level = level;
            setup_.from["isolation"] = by;
        }
    }

    /// Only a change that has been collected can be checked or reviewed.
    void apply_checks(const RepoConfig* repo) {
        if (is_read_only()) {
            if (!setup_.checks.empty() || setup_.review) {
                throw Error(
                    "usage_error",
                    "profile {} is read-only, so there will be no change to check or review",
                    setup_.profile.value());
            }
            return;
        }
        if (repo != nullptr && !repo->recipe.checks.empty()) {
            const SettingOrigin table{SettingOrigin::Source::config, "repo " + repo->name};
            setup_.from["check"] = setup_.checks.empty() ? table : table.and_also(in_.task.origin);
            setup_.checks = joined_without_repeats(repo->recipe.checks, setup_.checks);
        }
        if (!setup_.checks.empty() || setup_.review) {
            raise_isolation(Isolation::worktree,
                            setup_.origin_of(setup_.checks.empty() ? "review" : "check"));
        }
    }

    void apply_isolation() {
        if (request_.ref || request_.deliver || request_.is_heads_repo) {
            raise_isolation(Isolation::worktree, in_.task.origin);
        }
        if (is_repo_address(request_.repo.value_or("")) ||
            (request_.is_heads_repo && !is_heads_computer_)) {
            raise_isolation(Isolation::clone, in_.task.origin);
        }
        if (pool_) {  // Only a workspace's changes outlive the machine.
            raise_isolation(pool_->makes_vms() ? Isolation::vm : Isolation::clone,
                            in_.machine.origin);
        }
        const Containment& containment = setup_.containment;
        if (containment.level == Isolation::vm && !(pool_ && pool_->makes_vms())) {
            throw Error("isolation_unavailable",
                        "isolation vm (from {}) needs a [[pool]] with driver = \"qemu\" in {}",
                        setup_.origin_of("isolation").text, in_.flock.origin.text);
        }
        if (containment.level == Isolation::container && !containment.sandbox.image) {
            throw Error("config_error", "a container needs an image; set sandbox.image on {}",
                        in_.flock.origin.text);
        }
    }

    bool machine_allows_full_mode() const {
        for (const NamedLayer* source : {&in_.machine, &in_.flock, &in_.defaults}) {
            if (const auto& profile = source->layer.profile) {
                return config_.profile(*profile).mode == Mode::full;
            }
        }
        return false;
    }

    void apply_profile() {
        setup_.may_go_unchecked = setup_.containment.enclosed() || machine_allows_full_mode();
        // The profile's rules come first, and so keep their origin where a layer repeats one.
        const Lists of_layers = std::exchange(setup_.lists, {});
        if (setup_.profile) {
            const Profile& profile = config_.profile(*setup_.profile);
            setup_.mode = profile.mode;
            setup_.lists = {profile.allow, profile.deny, profile.ask};
        }
        setup_.lists.add(of_layers.allow, of_layers.deny, of_layers.ask);
        if (setup_.mode == Mode::full && !setup_.may_go_unchecked) {
            throw Error("profile_not_allowed",
                        "profile {} has no limits, and {} does not allow that; use --isolation "
                        "sandbox, or set profile = \"unrestricted\" on the machine",
                        setup_.profile.value(), in_.machine.origin.text);
        }
    }

    void apply_mcp() {
        const Strings denied = patterns_of(setup_.lists.deny);
        std::erase_if(setup_.mcp,
                      [&](const std::string& name) { return contains(denied, mcp_rule(name)); });
        for (const auto& name : Strings(setup_.mcp)) {
            const auto server = config_.mcp.find(name);
            if (setup_.mode != Mode::read_only) {
                setup_.lists.add({{mcp_rule(name), "mcp"}}, {});
            } else if (server != config_.mcp.end() &&
                       server->second.on == McpServer::Place::machine) {
                std::erase(setup_.mcp, name);
                setup_.preparation.notes.push_back(fmt::format(
                    "a read-only task does not start the MCP server {}, which would run inside it",
                    name));
            }
        }
    }

    void apply_approvals() {
        if (setup_.oversight.asks_a_model() && !config_.approver) {
            throw Error("config_error",
                        "approvals = \"auto\" needs a model to answer; add [approver], with "
                        "`provider` and `model`, to pastor.toml");
        }
        // A layer whose value has been overruled is not named.
        SettingOrigin origin;
        for (const NamedLayer* source : {&in_.defaults, &in_.flock, &in_.task}) {
            if (const auto& value = source->layer.approvals;
                value && setup_.oversight.in_force(setup_.mode).contains(*value)) {
                origin = origin.and_also(source->origin);
            }
        }
        setup_.from["approvals"] = origin;
    }

    const Config& config_;
    const Request& request_;
    const settings::Layers in_;
    const std::optional<Pool>& pool_;
    bool is_heads_computer_;
    Setup setup_;
};

}  // namespace

Setup without_agent(Setup setup) {
    std::erase_if(setup.env, [&](const auto& entry) {
        return !contains(setup.preparation.shared_variables, entry.first);
    });
    setup.agent = setup.kind = "shell";
    setup.interactive = setup.takes_feedback = false;
    setup.command = setup.agent_args = setup.model_args = setup.fallback = setup.checks = {};
    setup.provider = setup.account = setup.model = setup.review = std::nullopt;
    setup.api.reset();
    setup.summary = SummaryPolicy::off;
    setup.mcp = setup.agent_setup = {};
    return setup;
}

const Flock& choose_flock(const Config& config, const Request& request) {
    if (!request.machine) {
        return request.flock ? config.flock(*request.flock) : config.default_flock();
    }
    const Flock& own = *config.flocks_of(config.machine(*request.machine).name).at(0);
    const Flock& flock = request.flock ? config.flock(*request.flock) : own;
    if (!flock.members.contains(*request.machine)) {
        throw Error("flock_mismatch", "machine {} is not in flock {}; it is in flock {}",
                    *request.machine, flock.name, own.name);
    }
    return flock;
}

RankedPriority choose_priority(const Config& config, const Flock& flock, const Request& request) {
    const Machine unpinned;
    const Machine& machine = request.machine ? config.machine(*request.machine) : unpinned;
    const auto value = settings::merged("priority", layers_of(config, flock, machine, request));
    return {value.json.is_null() ? Priority::normal : value.json.get<Priority>(),
            value.origin.text};
}

Lists standing_lists(const Config& config, const Flock& flock, const Request& request) {
    const auto rules = [&](const char* key) {
        return settings::merged(key, layers_of(config, flock, {}, request)).json.get<Rules>();
    };
    Lists lists;
    lists.add(rules("allow"), rules("deny"), rules("ask"));
    return lists;
}

StringMap shared_env(const Config& config, const Flock& flock, const Machine& machine) {
    return settings::merged("env", layers_of(config, flock, machine, {})).json.get<StringMap>();
}

Setup resolve(const Config& config, const Flock& flock, const Machine& machine,
              const Request& request, bool began_in_place) {
    return Resolver(config, flock, machine, request).run(began_in_place);
}

}  // namespace pastor
