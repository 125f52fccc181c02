#include "core/routing/placement.hpp"

#include "core/base/process.hpp"
#include "core/config/load_copy.hpp"
#include "core/policy/rule_text.hpp"

namespace pastor {
namespace {

/// The task's setup with another model. A conversation cannot move to another kind of agent.
std::optional<Shared<Setup>> with_model(const Board& board, Task task, const Machine& machine,
                                        const std::string& name) {
    try {
        const Model& model = board.config.model(name);
        Setup setup = *task.setup;
        if (task.started_at && model.kind != board.config.agent(setup.agent).kind) {
            return std::nullopt;
        }
        task.request.edit().layer.model = setup.model = name;
        setup.model_args = model.args;
        task.setup = Shared(setup);
        setup = *setup_on(board, task, machine);
        setup.from["model"] = SettingOrigin::fallback();
        return Shared(std::move(setup));
    } catch (const Error&) {
        return std::nullopt;
    }
}

/// 1.0.0 stored rules as they were typed, slips included.
Rules as_meant(const Rules& stored) {
    Rules rules;
    for (const Rule& rule : stored) {
        const TypedRule read = read_rule(rule.pattern);
        for (const auto& pattern : read.flaw ? Strings{rule.pattern} : read.patterns) {
            rules.push_back({pattern, rule.from, rule.spares_workspace});
        }
    }
    return rules;
}

/// Why the setup's model cannot be used now. A usage limit holds a fallback only once it has met
/// it.
std::optional<std::string> held(const Board& board, const Task& task, const Machine& machine,
                                const Setup& setup) {
    if (!will_spend(board, task, setup)) {
        return std::nullopt;
    }
    if (const auto daily = board.accounts.daily(board.config, task.flock, setup.provider);
        daily && daily->used_up()) {
        return daily->name + " is used up until midnight";
    }
    const auto found = board.accounts.holds.find(account_of(setup, machine.name));
    if (found == board.accounts.holds.end()) {
        return std::nullopt;
    }
    const Hold& hold = found->second;
    if (hold.cause == Hold::Cause::limit && setup.model &&
        setup.origin_of("model") == SettingOrigin::fallback() &&
        !contains(hold.models, *setup.model)) {
        return std::nullopt;
    }
    return fmt::format("account {} is held until {}: {}", found->first, format_time(hold.until),
                       hold.why);
}

bool may_run_on(const Machine& machine, const Flock& flock, const Task& task) {
    return (!pin_of(task) || pin_of(task) == machine.name) && flock.members.contains(machine.name);
}

}  // namespace

const std::optional<std::string>& pin_of(const Task& task) {
    return task.machine ? task.machine : task.request->machine;
}

std::vector<const Machine*> members_for(const Config& config, const Flock& flock,
                                        const Task& task) {
    std::vector<const Machine*> members;
    if (const auto& pin = pin_of(task)) {
        if (const Machine* pinned = config.find_machine(*pin);
            pinned != nullptr && may_run_on(*pinned, flock, task)) {
            members.push_back(pinned);
        }
        return members;
    }
    for (const auto& machine : config.machines) {
        if (may_run_on(machine, flock, task)) {
            members.push_back(&machine);
        }
    }
    return members;
}

std::optional<std::string> mismatch(const Flock& flock, const Machine& machine, const Task& task) {
    if (machine.is_implicit && task.request->needs_declared_machine && !task.started_at) {
        return "flock.toml no longer declares the machines that it was queued for";
    }
    for (const auto& tag : task.request->tags) {
        if (!contains(machine.tags, tag)) {
            return "lacks tag " + tag;
        }
    }
    if (machine.address.kind == Address::Kind::pull) {
        return "pull machines are not supported";
    }
    if (const auto& cap = flock.members.at(machine.name); cap && cap->max == 0) {
        return fmt::format("flock {} has a cap of 0 there", flock.name);
    }
    return std::nullopt;
}

bool will_spend(const Board& board, const Task& task, const Setup& setup) {
    return task.round.kind != RoundKind::check && board.agents.spends(setup);
}

std::optional<std::string> held_with_fallbacks(const Board& board, const Task& task,
                                               const Machine& machine, Shared<Setup>& setup) {
    auto why = held(board, task, machine, *setup);
    for (const auto& model : why ? setup->fallback : Strings{}) {
        if (const auto other = with_model(board, task, machine, model);
            other && !held(board, task, machine, **other)) {
            setup = *other;
            return std::nullopt;
        }
    }
    return why;
}

Shared<Setup> setup_on(const Board& board, const Task& task, const Machine& machine) {
    if (!task.traits().owns_setup) {
        return task.setup;
    }
    const Config& config = board.config;
    const Flock& flock = config.flock(task.flock);
    Setup setup = task.started_at
                      ? resolve_again(config, flock, machine, *task.request, *task.setup)
                      : resolve(config, flock, machine, *task.request);
    setup.lists.add({}, as_meant(*task.standing_denies), as_meant(*task.standing_asks));
    setup.interactive = task.request->interactive || task.round.cause == RoundCause::takeover;
    if (task.request->kind.value_or(setup.kind) != setup.kind) {
        throw Error("agent_kind_mismatch",
                    "its prompt was built for an agent of kind {}, and agent {} is not one",
                    *task.request->kind, setup.agent);
    }
    if (task.request->needs_containment && !setup.contained()) {
        throw Error("not_contained",
                    "a stranger wrote part of it, and it would run neither under a read-only "
                    "profile nor in a sandbox");
    }
    for (const auto& [name, value] : setup.env) {
        if (value.starts_with(kLeftOutMark)) {
            throw Error("config_error",
                        "the last good config is in force, and its copy does not hold the value of "
                        "{}; run `pastor config check`",
                        name);
        }
    }
    board.agents.fit(setup);
    return Shared(std::move(setup));
}

Strings matching_machines(const Board& board, const Task& task) {
    const Flock& flock = board.config.flock(task.flock);
    Strings names;
    for (const Machine* machine : members_for(board.config, flock, task)) {
        if (!mismatch(flock, *machine, task)) {
            names.push_back(machine->name);
        }
    }
    return names;
}

verdict::Place forecast(const Board& board, const Task& task) {
    const Flock& flock = board.config.flock(task.flock);
    std::exception_ptr refusal;
    // It stops at the first that will do, since a flock may have thousands.
    for (const bool must_match : {true, false}) {
        for (const Machine& machine : board.config.machines) {
            if (!may_run_on(machine, flock, task) ||
                (must_match && mismatch(flock, machine, task))) {
                continue;
            }
            try {
                return {machine.name, setup_on(board, task, machine)};
            } catch (const Error&) {
                refusal = std::current_exception();
            }
        }
        if (refusal) {
            std::rethrow_exception(refusal);
        }
    }
    const Machine plain;
    return {plain.name, setup_on(board, task, plain)};
}

}  // namespace pastor
