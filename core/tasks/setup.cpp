#include "core/tasks/setup.hpp"

#include "core/base/json.hpp"

namespace pastor {
namespace {

constexpr const char* kBuiltIn = "built-in";
constexpr const char* kDefaultAgent = "claude";
constexpr Seconds kDefaultTimeout = std::chrono::hours(2);
constexpr Seconds kDefaultSilence = std::chrono::minutes(10);

struct NamedLayer {
    const Layer* layer;
    std::string name;
};
using Ranking = std::initializer_list<const NamedLayer*>;

struct NamedLayers {
    NamedLayers(const Config& config, const Flock& of_flock, const Request& request)
        : task{&request.layer, request.origin},
          flock{&of_flock.layer, "flock " + of_flock.name},
          defaults{&config.defaults, "defaults"} {}

    NamedLayer task;
    NamedLayer flock;
    NamedLayer defaults;
};

NamedLayer source_of(const Machine& machine) {
    return {&machine.layer, (machine.pool ? "pool " : "machine ") + machine.name};
}

/// The value of the first layer that sets `key`; `from` becomes that layer's name.
template <typename T>
std::optional<T> first(Ranking order, std::optional<T> Layer::*key, std::string& from) {
    for (const NamedLayer* source : order) {
        if (const auto& value = source->layer->*key) {
            from = source->name;
            return value;
        }
    }
    from = kBuiltIn;
    return std::nullopt;
}

class Resolver {
public:
    Resolver(const Config& config, const Flock& flock, const Machine& machine,
             const Request& request)
        : config_(config),
          request_(request),
          in_(config, flock, request),
          machine_(source_of(machine)),
          pool_(machine.pool),
          shared_env_(shared_env(config, flock, machine)) {
        setup_.has_daily_budget = flock.daily_budget.has_value();
    }

    Setup run() {
        setup_.agent =
            pick({&in_.task, &machine_, &in_.flock, &in_.defaults}, &Layer::agent, "agent")
                .value_or(kDefaultAgent);
        setup_.model =
            pick({&in_.task, &in_.flock, &machine_, &in_.defaults}, &Layer::model, "model");
        setup_.profile =
            pick({&in_.task, &in_.flock, &machine_, &in_.defaults}, &Layer::profile, "profile");
        setup_.timeout = pick({&in_.task, &in_.flock, &in_.defaults}, &Layer::timeout, "timeout")
                             .value_or(kDefaultTimeout);
        setup_.summary = pick({&in_.task, &in_.flock, &in_.defaults}, &Layer::summary, "summary")
                             .value_or(SummaryPolicy::ask);
        setup_.fallback =
            pick({&in_.task, &machine_, &in_.flock, &in_.defaults}, &Layer::fallback, "fallback")
                .value_or(Strings{});
        setup_.silent_after =
            pick({&in_.flock, &in_.defaults}, &Layer::silent_after, "silent_after")
                .value_or(kDefaultSilence);
        match_kinds();
        require_allowed_agent();
        apply_agent();
        apply_limits();
        apply_containment();
        apply_profile();
        for (const NamedLayer* source : {&in_.defaults, &in_.flock, &in_.task}) {
            setup_.lists.add(*source->layer, source->name);
            setup_.oversight.add(*source->layer);
        }
        if (setup_.oversight.asks_a_model() && !config_.approver) {
            throw Error("config_error",
                        "approvals = \"auto\" needs a model to answer; add [approver], with "
                        "`provider` and `model`, to pastor.toml");
        }
        name_approvals_origin();
        apply_pass_env();
        return std::move(setup_);
    }

private:
    template <typename T>
    std::optional<T> pick(Ranking order, std::optional<T> Layer::*key, const char* name) {
        return first(order, key, setup_.from[name]);
    }

    std::string kind_of(const std::string& agent) const { return config_.agent(agent).kind; }

    /// A model belongs to one kind of agent, and so does a flock that names an agent.
    void match_kinds() {
        const bool agent_named = in_.task.layer->agent.has_value();
        const auto& flock_agent = in_.flock.layer->agent;
        std::string wanted = kind_of(flock_agent && !agent_named ? *flock_agent : setup_.agent);
        if (setup_.model) {
            wanted = config_.model(*setup_.model).kind;
        }
        if (wanted == kind_of(setup_.agent)) {
            return;
        }
        if (agent_named && !in_.task.layer->model) {
            setup_.model.reset();  // It was inherited, and meant for another agent.
            return;
        }
        if (!agent_named && seek_agent(wanted)) {
            return;
        }
        throw Error("model_kind_mismatch",
                    "{} needs an agent of kind {}, but agent {} ({}) is of kind {}; choose one "
                    "that matches",
                    setup_.model ? "model " + *setup_.model : in_.flock.name, wanted, setup_.agent,
                    setup_.from["agent"], kind_of(setup_.agent));
    }

    bool seek_agent(const std::string& kind) {
        for (const NamedLayer* source : {&machine_, &in_.flock, &in_.defaults}) {
            const auto listed = source->layer->agents.find(kind);
            const auto agent =
                listed != source->layer->agents.end() ? listed->second : source->layer->agent;
            if (agent && kind_of(*agent) == kind) {
                setup_.agent = *agent;
                setup_.from["agent"] = source->name;
                return true;
            }
        }
        return false;
    }

    void require_allowed_agent() const {
        for (const NamedLayer* source : {&in_.defaults, &in_.flock}) {
            if (const auto& allowed = source->layer->allowed_agents;
                allowed && !contains(*allowed, setup_.agent)) {
                throw Error(
                    "agent_not_allowed",
                    "agent {} is not among the allowed_agents of {} ({}); choose one with --agent",
                    clip(setup_.agent, 80), source->name,
                    allowed->empty() ? "none" : join(*allowed, ", "));
            }
        }
    }

    template <typename T>
    void take_lowest(std::optional<T> Limits::*key, const char* name) {
        std::optional<T>& lowest = setup_.limits.*key;
        for (const NamedLayer* source : {&in_.defaults, &in_.flock, &in_.task}) {
            if (const auto& value = source->layer->limits.*key;
                value && (!lowest || value < lowest)) {
                lowest = value;
                setup_.from[name] = source->name;
            }
        }
    }

    void apply_limits() {
        take_lowest(&Limits::budget, "budget");
        take_lowest(&Limits::max_tokens, "max_tokens");
        take_lowest(&Limits::max_turns, "max_turns");
        if (!setup_.limits.budget) {
            setup_.limits.budget = config_.default_budget;
        }
    }

    void apply_agent() {
        const Agent agent = config_.agent(setup_.agent);
        setup_.kind = agent.is_declared ? kDeclaredKind : agent.kind;
        setup_.provider = agent.provider;
        setup_.api =
            agent.provider ? std::optional(config_.provider(*agent.provider).api) : std::nullopt;
        setup_.account = agent.account;
        setup_.command = agent.command;
        setup_.env = agent.env;
        setup_.env.merge(shared_env_);
        if (setup_.model) {
            setup_.model_args = config_.model(*setup_.model).args;
        }
        for (const NamedLayer* source : {&in_.task, &machine_, &in_.flock, &in_.defaults}) {
            const Layer& layer = *source->layer;
            if (layer.agent_args && layer.agent.value_or(setup_.agent) == setup_.agent) {
                setup_.agent_args = *layer.agent_args;
                setup_.from["agent_args"] = source->name;
                break;
            }
        }
    }

    void apply_profile() {
        if (!setup_.profile) {
            return;
        }
        const Profile& profile = config_.profile(*setup_.profile);
        setup_.mode = profile.mode;
        setup_.lists.add(profile.allow, profile.deny, profile.ask);

        if (profile.mode == Mode::full && !setup_.may_go_unchecked) {
            throw Error("profile_not_allowed",
                        "profile {} has no limits, and {} does not allow that; use --isolation "
                        "sandbox, or set "
                        "profile = \"unrestricted\" on the machine",
                        *setup_.profile, machine_.name);
        }
    }

    void name_approvals_origin() {
        Strings origins;
        for (const NamedLayer* source : {&in_.defaults, &in_.flock, &in_.task}) {
            if (const auto& value = source->layer->approvals;
                value && setup_.oversight.approvals_name(setup_.mode).find(name_of(*value)) !=
                             std::string::npos) {
                origins.push_back(source->name);
            }
        }
        setup_.from["approvals"] = origins.empty() ? kBuiltIn : join(origins, " and ");
    }

    /// The flock, else the defaults, says what may be passed. A task can only ask for less.
    void apply_pass_env() {
        const Strings granted =
            pick({&in_.flock, &in_.defaults}, &Layer::pass_env, "pass_env").value_or(Strings{});
        setup_.pass_env = in_.task.layer->pass_env.value_or(granted);
        for (const auto& name : setup_.pass_env) {
            if (!contains(granted, name)) {
                throw Error("pass_env_not_allowed",
                            "{} asks for the variable {}, which {} does not pass; add it to that "
                            "flock's pass_env",
                            in_.task.name, clip(name, 80), in_.flock.name);
            }
        }
        if (in_.task.layer->pass_env) {
            setup_.from["pass_env"] = in_.task.name;
        }
    }

    void apply_containment() {
        Containment& containment = setup_.containment;
        setup_.from["isolation"] = kBuiltIn;
        const auto raise = [&](Isolation level, const std::string& from) {
            if (level > containment.level) {
                containment.level = level;
                setup_.from["isolation"] = from;
            }
        };
        for (const NamedLayer* source : {&in_.defaults, &in_.flock, &in_.task}) {
            raise(source->layer->isolation.value_or(Isolation::none), source->name);
            containment.add_no_touch(source->layer->no_touch);
            setup_.writable.insert(setup_.writable.end(), source->layer->writable.begin(),
                                   source->layer->writable.end());
        }
        raise(request_.ref || request_.deliver ? Isolation::worktree : Isolation::none,
              in_.task.name);
        raise(is_repo_address(request_.repo.value_or("")) ? Isolation::clone : Isolation::none,
              in_.task.name);
        if (pool_) {  // Only a workspace's changes outlive the machine.
            raise(pool_->makes_vms() ? Isolation::vm : Isolation::clone, machine_.name);
        }
        if (containment.level == Isolation::vm && !(pool_ && pool_->makes_vms())) {
            throw Error("isolation_unavailable",
                        "isolation vm (from {}) needs a [[pool]] with driver = \"qemu\" in {}",
                        setup_.from["isolation"], in_.flock.name);
        }
        containment.sandbox.grant(in_.defaults.layer->sandbox);
        containment.sandbox.grant(in_.flock.layer->sandbox);
        if (in_.task.layer->sandbox != SandboxLayer{}) {
            containment.sandbox.narrow(in_.task.layer->sandbox, in_.task.name);
        }
        if (containment.level == Isolation::container && !containment.sandbox.image) {
            throw Error("config_error", "a container needs an image; set sandbox.image on {}",
                        in_.flock.name);
        }
        std::string ignored;
        const auto own = first({&machine_, &in_.flock, &in_.defaults}, &Layer::profile, ignored);
        setup_.may_go_unchecked =
            containment.enclosed() || (own && config_.profile(*own).mode == Mode::full);
    }

    const Config& config_;
    const Request& request_;
    NamedLayers in_;
    NamedLayer machine_;
    const std::optional<Pool>& pool_;
    StringMap shared_env_;
    Setup setup_;
};

}  // namespace

PASTOR_JSON_SET_FIELDS(Request, flock, machine, repo, branch, ref, deliver, tags, layer, origin,
                       needs_containment, needs_declared_machine, kind, interactive)
PASTOR_JSON_SET_FIELDS(Setup, agent, kind, command, agent_args, provider, api, account, fallback,
                       limits, has_daily_budget, silent_after, writable, model, model_args, profile,
                       mode, timeout, summary, lists, oversight, pass_env, containment,
                       may_go_unchecked, from, interactive)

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
    const NamedLayers in(config, flock, request);
    const Layer nothing;
    const NamedLayer pin =
        request.machine ? source_of(config.machine(*request.machine)) : NamedLayer{&nothing, ""};
    std::string from;
    const auto priority = first({&in.task, &in.flock, &pin, &in.defaults}, &Layer::priority, from);
    return {priority.value_or(Priority::normal), from};
}

Lists standing_lists(const Config& config, const Flock& flock, const Request& request) {
    const NamedLayers in(config, flock, request);
    Lists lists;
    for (const NamedLayer* source : {&in.defaults, &in.flock, &in.task}) {
        lists.add(*source->layer, source->name);
    }
    return lists;
}

StringMap shared_env(const Config& config, const Flock& flock, const Machine& machine) {
    StringMap env;
    for (const Layer* layer : {&machine.layer, &flock.layer, &config.defaults}) {
        env.insert(layer->env.begin(), layer->env.end());
    }
    return env;
}

Setup resolve(const Config& config, const Flock& flock, const Machine& machine,
              const Request& request) {
    return Resolver(config, flock, machine, request).run();
}

}  // namespace pastor
