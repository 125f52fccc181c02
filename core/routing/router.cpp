#include "core/routing/router.hpp"

#include "core/base/process.hpp"
#include "core/routing/load.hpp"

namespace pastor {
namespace {

constexpr Seconds kDefaultAgeAfter = std::chrono::minutes(30);
constexpr std::size_t kMaxWhyChars = 1000;

/// Places go first to flocks below their share; what is left goes up to each flock's maximum.
enum class Pass { share, max };

Priority aged_level(const Config& config, const Task& task, Time now) {
    const Flock* flock = config.find_flock(task.flock);
    const Seconds inherited = config.defaults.age_after.value_or(kDefaultAgeAfter);
    const Seconds step = flock != nullptr ? flock->layer.age_after.value_or(inherited) : inherited;
    if (step == Seconds(0) || task.priority >= Priority::high) {
        return task.priority;
    }
    const std::int64_t lifts = seconds_between(task.round.queued_at, now) / step;
    return static_cast<Priority>(std::min<std::int64_t>(static_cast<int>(task.priority) + lifts,
                                                        static_cast<int>(Priority::high)));
}

/// A later round needs the conversation and the files of the earlier ones.
const std::optional<std::string>& pin_of(const Task& task) {
    return task.machine ? task.machine : task.request.machine;
}

std::vector<const Machine*> members_for(const Config& config, const Flock& flock,
                                        const Task& task) {
    std::vector<const Machine*> members;
    for (const auto& machine : config.machines) {
        if (flock.members.contains(machine.name) &&
            pin_of(task).value_or(machine.name) == machine.name) {
            members.push_back(&machine);
        }
    }
    return members;
}

/// Why the config keeps the task off this member for good.
std::optional<std::string> mismatch(const Flock& flock, const Machine& machine, const Task& task) {
    for (const auto& tag : task.request.tags) {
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

std::string listed(const Strings& reasons) { return clip(join(reasons, "; "), kMaxWhyChars); }

/// The task's setup with another model. A conversation cannot move to another kind of agent.
std::optional<Shared<Setup>> with_model(const Board& board, Task task, const Machine& machine,
                                        const std::string& name) {
    try {
        const Model& model = board.config.model(name);
        Setup setup = *task.setup;
        if (task.started_at && model.kind != board.config.agent(setup.agent).kind) {
            return std::nullopt;
        }
        task.request.layer.model = setup.model = name;
        setup.model_args = model.args;
        task.setup = Shared(setup);
        setup = *setup_on(board, task, machine);
        setup.from["model"] = "fallback";
        return Shared(std::move(setup));
    } catch (const Error&) {
        return std::nullopt;
    }
}

/// Why the setup's model cannot be used now. A usage limit holds a fallback only once it has met
/// it.
std::optional<std::string> held(const Board& board, const Task& task, const Machine& machine,
                                const Setup& setup) {
    if (!board.agents.spends(setup)) {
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
        variable(setup.from, "model") == "fallback" && !contains(hold.models, *setup.model)) {
        return std::nullopt;
    }
    return fmt::format("account {} is held until {}: {}", found->first, format_time(hold.until),
                       hold.why);
}

/// Moves `setup` to its first fallback that is not held, if it has to.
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

class Router {
public:
    explicit Router(const Board& board) : board_(board), loads_(loads_of(board.live)) {
        for (const auto& [name, state] : board.machines) {
            loads_[name].manual += static_cast<int>(state.orphans.size());
        }
        for (const auto& [name, lease] : board.leases) {
            if (lease.is_spare() && board.state_of(name).channel == Channel::connected) {
                ready_[lease.pool].push_back(name);
            }
        }
    }

    /// Counts the task against its machine when the verdict is to place it.
    Verdict decide(const Task& task, Pass pass) {
        const Flock* flock = board_.config.find_flock(task.flock);
        if (flock == nullptr) {
            return never(fmt::format("flock {} is no longer in flock.toml", task.flock));
        }
        // A person's shell needs no slot: the task that it visits may hold the last one.
        if (task.request.visit) {
            return decide_visit(task);
        }
        Survey survey;
        for (const Machine* machine : members_for(board_.config, *flock, task)) {
            consider(task, *flock, *machine, pass, survey);
        }
        if (survey.best && survey.unheard.empty()) {
            return take(task, std::move(*survey.best));
        }
        if (survey.to_order && survey.unheard.empty()) {
            const std::string& pool = survey.to_order->machine;
            loads_[pool].add(task, *survey.to_order->setup);
            return verdict::Wait{pool + ": " + clip(state_of_order(pool), kMaxWhyChars), false,
                                 pool};
        }
        if (const bool fits = survey.best || survey.to_order; fits || !survey.busy.empty()) {
            return verdict::Wait{listed(fits ? survey.unheard : survey.busy)};
        }
        if (survey.overspent) {
            return verdict::Refuse{*survey.overspent};
        }
        if (!survey.untrusted.empty()) {
            return verdict::NeedTrust{survey.untrusted};
        }
        // What the config refuses it accepted at submission, so a slip in an edit is the likely
        // cause, and the task waits for the next edit. A fan-out's copy was never accepted.
        if (!survey.refused.empty() && task.round.passed_over.empty() && !task.fan_out) {
            return never(listed(survey.refused));
        }
        if (!survey.refused.empty()) {
            return verdict::Refuse{listed(survey.refused)};
        }
        if (!survey.mismatched.empty()) {
            return never(listed(survey.mismatched));
        }
        return never(pin_of(task)
                         ? fmt::format("{} is no longer in flock {}", *pin_of(task), task.flock)
                         : fmt::format("flock {} has no machines", task.flock));
    }

private:
    /// What each member of the flock has to say to one task.
    struct Survey {
        std::optional<verdict::Place> best;
        /// A pool with room, and no machine ready.
        std::optional<verdict::Place> to_order;
        Strings busy;
        Strings unheard;
        Strings untrusted;
        Strings refused;

        Strings mismatched;
        std::optional<std::string> overspent;
    };

    static verdict::Wait never(const std::string& why) {
        return {"can never be placed: " + why, true};
    }

    Verdict decide_visit(const Task& task) const {
        if (!task.round.passed_over.empty()) {
            return verdict::Refuse{task.round.passed_over.begin()->second};
        }
        const std::string& machine = task.request.machine.value();
        return board_.config.find_machine(machine) != nullptr &&
                       board_.state_of(task.lease.value_or(machine)).channel == Channel::connected
                   ? Verdict(verdict::Place{machine, task.setup, task.lease})
                   : verdict::Refuse{machine + " is not connected"};
    }

    verdict::Place take(const Task& task, verdict::Place place) {
        loads_[place.machine].add(task, *place.setup);
        place.lease = task.lease;
        if (const auto ready = ready_.find(place.machine); ready != ready_.end() && !task.lease) {
            place.lease = ready->second.back();
            ready->second.pop_back();
            if (ready->second.empty()) {
                ready_.erase(ready);
            }
        }
        return place;
    }

    std::string state_of_order(const std::string& pool) const {
        const bool is_coming =
            std::any_of(board_.leases.begin(), board_.leases.end(), [&](const auto& entry) {
                return entry.second.pool == pool && entry.second.is_spare();
            });
        return board_.state_of(pool).error.value_or(
            is_coming ? "a machine is being made"
                      : "all of its machines are in use; see `pastor pool list`");
    }

    void consider(const Task& task, const Flock& flock, const Machine& machine, Pass pass,
                  Survey& survey) {
        const auto named = [&](const std::string& why) { return machine.name + ": " + why; };
        if (const auto why = mismatch(flock, machine, task)) {
            return survey.mismatched.push_back(named(*why));
        }
        if (const auto tried = task.round.passed_over.find(machine.name);
            tried != task.round.passed_over.end()) {
            return survey.refused.push_back(named(tried->second));
        }
        Shared<Setup> setup;
        try {
            setup = setup_on(board_, task, machine);
        } catch (const Error& refusal) {
            return survey.refused.push_back(named(refusal.what()));
        }
        if (const auto why =
                board_.agents.spends(*setup) ? task.overspent(setup->limits) : std::nullopt) {
            survey.overspent = why;
            return;
        }
        const auto hold = held_with_fallbacks(board_, task, machine, setup);
        if (task.request.repo && board_.agents.needs_trust(*setup) &&
            !board_.trusted.contains({machine.name, *task.request.repo})) {
            return survey.untrusted.push_back(machine.name);
        }
        if (board_.state_of(machine.name).channel == Channel::connecting &&
            task.round.queued_at < board_.head_started) {
            survey.unheard.push_back(named("has not yet said what it holds"));
        }
        if (const auto why = hold ? hold : busy(task, flock, machine, pass)) {
            return survey.busy.push_back(named(*why));
        }
        if (const auto& room = board_.state_of(machine.name).room;
            const auto why =
                room ? lack_of_room(machine, *room, board_.agents.spends(*setup)) : std::nullopt) {
            return survey.busy.push_back(named(*why));
        }
        const int sandboxes = loads_[machine.name].sandboxes;
        if (const int most =
                machine.max_sandboxes.value_or(setup->containment.sandbox.max_sandboxes);
            setup->containment.enclosed() && sandboxes >= most) {
            return survey.busy.push_back(
                named(fmt::format("at max_sandboxes ({}/{})", sandboxes, most)));
        }
        const bool lacks_machine = machine.pool && !task.lease && !ready_.contains(machine.name);
        auto& best = lacks_machine ? survey.to_order : survey.best;
        // A pool whose engine fails must not keep tasks from one that works.
        const auto rank = [&](const std::string& name) {
            return std::pair(board_.state_of(name).error.has_value(), loads_[name].total());
        };
        if (!best || rank(machine.name) < rank(best->machine)) {
            best = {machine.name, std::move(setup)};
        }
    }

    std::optional<std::string> busy(const Task& task, const Flock& flock, const Machine& machine,
                                    Pass pass) {
        const MachineState& state = board_.state_of(machine.name);
        if (state.cordon) {
            return state.cordon->empty() ? "cordoned" : fmt::format("cordoned ({})", *state.cordon);
        }
        if (const MachineState& link = task.lease ? board_.state_of(*task.lease) : state;
            link.channel != Channel::connected) {
            return link.error ? "not connected: " + *link.error : "connecting";
        }
        const Load& load = loads_[machine.name];
        const auto& cap = flock.members.at(machine.name);
        if (cap && load.of_flock(flock.name) >= (pass == Pass::share ? cap->share : cap->max)) {
            return fmt::format("flock {} is at its cap ({}/{})", flock.name,
                               load.of_flock(flock.name), cap->max);
        }
        return load.lack_of_slot(machine, task);
    }

    const Board& board_;
    std::map<std::string, Load> loads_;
    /// Each pool's spare machines that are connected. No list is empty.
    std::map<std::string, Strings> ready_;
};

bool is_unserved(const Verdict& verdict) {
    const auto* wait = std::get_if<verdict::Wait>(&verdict);
    return wait != nullptr && !wait->pool;
}

/// Whether routing cannot tell two tasks apart, so that where one must wait the other must too.
bool alike(const Task& a, const Task& b, Time head_started) {
    const auto fresh = [](const Task& task) {
        return !task.machine && task.round.passed_over.empty();
    };
    return fresh(a) && fresh(b) && a.request == b.request && a.flock == b.flock && a.job == b.job &&
           a.priority == b.priority && a.standing_denies == b.standing_denies &&
           a.standing_asks == b.standing_asks &&
           (a.round.queued_at < head_started) == (b.round.queued_at < head_started);
}

}  // namespace

std::optional<std::string> lack_of_room(const Machine& machine, const Room& room, bool for_agent) {
    constexpr std::int64_t kGigabyte = 1 << 30;
    const LeastRoom& least = machine.least_room;
    for (const auto& [what, free, limit] :
         {std::tuple{"disk", room.disk, least.disk.value_or(for_agent ? 4 * kGigabyte : 0)},
          {"memory", room.memory, least.memory.value_or(for_agent ? kGigabyte : 0)}}) {
        if (free < limit) {
            return fmt::format("less {0} is free than min_{0} = {1}", what, format_size(limit));
        }
    }
    return std::nullopt;
}

const MachineState& Board::state_of(const std::string& machine) const {
    static const MachineState unheard_of;
    const auto found = machines.find(machine);
    return found != machines.end() ? found->second : unheard_of;
}

Shared<Setup> setup_on(const Board& board, const Task& task, const Machine& machine) {
    if (task.request.visit) {
        return task.setup;
    }
    const Config& config = board.config;
    const Flock& flock = config.flock(task.flock);
    Setup setup = task.started_at ? resolve_again(config, flock, machine, task.request, *task.setup)
                                  : resolve(config, flock, machine, task.request);
    setup.lists.add({}, *task.standing_denies, *task.standing_asks);
    setup.interactive = task.request.interactive;
    if (task.request.kind.value_or(setup.kind) != setup.kind) {
        throw Error("agent_kind_mismatch",
                    "its prompt was built for an agent of kind {}, and agent {} is not one",
                    *task.request.kind, setup.agent);
    }
    if (task.request.needs_containment && !setup.contained()) {
        throw Error("not_contained",
                    "a stranger wrote part of it, and it would run neither under a read-only "
                    "profile nor in a sandbox");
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
    const Machine plain;
    auto members = members_for(board.config, flock, task);
    if (members.empty()) {
        members.push_back(&plain);
    }
    const auto unfit = [&](const Machine* m) { return m != &plain && mismatch(flock, *m, task); };
    if (!std::all_of(members.begin(), members.end(), unfit)) {
        std::erase_if(members, unfit);
    }
    for (std::size_t index = 0;; ++index) {
        try {
            return {members[index]->name, setup_on(board, task, *members[index])};
        } catch (const Error&) {
            if (index + 1 == members.size()) {
                throw;
            }
        }
    }
}

Verdict route_one(const Board& board, const Task& task) {
    return Router(board).decide(task, Pass::max);
}

std::vector<Routed> route(const Board& board, Time now) {
    std::vector<Routed> queue;
    for (const auto& [id, task] : board.live) {
        if (task.awaits_machine()) {
            queue.push_back({id, aged_level(board.config, task, now), verdict::Wait{}});
        }
    }
    std::stable_sort(queue.begin(), queue.end(),
                     [](const Routed& a, const Routed& b) { return a.level > b.level; });

    Router router(board);
    for (const Pass pass : {Pass::share, Pass::max}) {
        const Routed* waiting = nullptr;
        for (Routed& entry : queue) {
            if (!is_unserved(entry.verdict)) {
                continue;
            }
            const Task& task = board.live.at(entry.task);
            const bool known =
                waiting != nullptr && alike(task, board.live.at(waiting->task), board.head_started);
            entry.verdict = known ? waiting->verdict : router.decide(task, pass);
            waiting = is_unserved(entry.verdict) ? &entry : waiting;
        }
    }
    return queue;
}

}  // namespace pastor
