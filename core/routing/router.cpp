#include "core/routing/router.hpp"

#include <algorithm>

#include "core/routing/trust.hpp"

namespace pastor {
namespace {

constexpr std::size_t kMaxWhyChars = 1000;
/// More would not fit in that. They are those of the least loaded.
constexpr std::size_t kMostReasons = 64;

/// By each member's place, so that their order does not change with the load.
using Reasons = std::map<std::size_t, std::string>;

Strings in_order(const Reasons& reasons) {
    Strings texts;
    for (const auto& [place, text] : reasons) {
        texts.push_back(text);
    }
    return texts;
}

std::string listed(const Reasons& reasons) {
    return clip(join(in_order(reasons), "; "), kMaxWhyChars);
}

verdict::Wait never(const std::string& why) { return {"can never be placed: " + why, true}; }

bool is_from_earlier_head(const Board& board, const Task& task) {
    return task.round.queued_at < board.head_started;
}

}  // namespace

/// What each member of the flock has to say to one task.
struct Router::Survey {
    std::optional<verdict::Place> best;
    /// A pool with room, and no machine ready.
    std::optional<verdict::Place> to_order;
    Reasons busy;
    Reasons unheard;
    Reasons untrusted;
    Reasons refused;
    Reasons mismatched;
    std::optional<std::string> overspent;
};

Router::Router(const Board& board) : board_(board) {
    for (const auto& [name, lease] : board.leases) {
        if (lease.is_spare() && board.state_of(name).channel == Channel::connected) {
            ready_[lease.pool].push_back(name);
        }
    }
}

Router::Loads& Router::loads(const std::string& machine) {
    auto found = loads_.find(machine);
    if (found == loads_.end()) {
        Load load = board_.index.load(machine);
        load.manual += static_cast<int>(board_.state_of(machine).orphans.size());
        found = loads_.emplace(machine, Loads{load, load}).first;
    }
    return found->second;
}

/// A task that has a pool's machine passes those that wait for one, which may be waiting for it.
const Load& Router::load_for(const Task& task, const std::string& machine) {
    return task.lease ? loads(machine).placed : loads(machine).promised;
}

/// A pool whose engine fails must not keep tasks from one that works.
Router::Rank Router::rank(const Member& member) {
    return {member.state->error.has_value(), member.loads->promised.total(), member.place};
}

bool Router::is_unheard(const Task& task, const Member& member) const {
    return is_from_earlier_head(board_, task) && member.state->channel == Channel::connecting;
}

Router::Members& Router::members(const Flock& flock, const Task& task) {
    const auto [found, is_new] = members_.try_emplace({&flock, pin_of(task)});
    Members& all = found->second;
    if (is_new) {
        for (const Machine* machine : members_for(board_.config, flock, task)) {
            const Member member{machine, &board_.state_of(machine->name), &loads(machine->name),
                                all.by_rank.size()};
            all.by_rank.emplace(rank(member), member);
            all.has_connecting = all.has_connecting || member.state->channel == Channel::connecting;
        }
    }
    return all;
}

/// Asks the members from the best on, until the verdict is known.
Router::Survey Router::survey_for(const Task& task, const Flock& flock, Pass pass) {
    auto& [by_rank, has_connecting] = members(flock, task);
    const bool may_have_unheard = has_connecting && is_from_earlier_head(board_, task);
    Survey survey;
    for (auto next = by_rank.begin();
         next != by_rank.end() && (!survey.best || may_have_unheard);) {
        const Member& member = next->second;
        if (next->first != rank(member)) {
            by_rank.emplace(rank(member), member);
            next = by_rank.erase(next);
            continue;
        }
        if (!can_skip(task, flock, member, pass, survey)) {
            consider(task, flock, member, pass, survey);
        }
        ++next;
    }
    return survey;
}

/// Whether the machine cannot change the verdict. A setup costs too much to make one for each of a
/// thousand.
bool Router::can_skip(const Task& task, const Flock& flock, const Member& member, Pass pass,
                      const Survey& survey) {
    if (survey.unheard.size() >= kMostReasons) {
        return true;
    }
    if (is_unheard(task, member)) {
        return false;
    }
    return survey.best ||
           (survey.busy.size() >= kMostReasons && busy(task, flock, *member.machine, pass));
}

Verdict Router::decide(const Task& task, Pass pass) {
    const Flock* flock = board_.config.find_flock(task.flock);
    if (flock == nullptr) {
        return never(fmt::format("flock {} is no longer in flock.toml", task.flock));
    }
    if (const auto* chained = std::get_if<status::AwaitingTasks>(&task.status)) {
        return verdict::Wait{chained->obstacle.value_or(
            fmt::format(fmt::runtime(task.is_helper() ? "the head is fetching the change of {}"
                                                      : "waits for {}"),
                        some_tasks(chained->parents)))};
    }
    switch (task.round.kind) {
        case RoundKind::shell:
            return decide_shell(task);
        case RoundKind::agent:
        case RoundKind::check:
        case RoundKind::review:
        case RoundKind::exec:
            break;
    }
    return decide_agent(task, *flock, pass);
}

Verdict Router::decide_agent(const Task& task, const Flock& flock, Pass pass) {
    Survey survey = survey_for(task, flock, pass);
    if (survey.best && survey.unheard.empty()) {
        return take(task, std::move(*survey.best));
    }
    if (survey.to_order && survey.unheard.empty()) {
        const std::string& pool = survey.to_order->machine;
        loads(pool).promised.add(task, *survey.to_order->setup);
        return verdict::Wait{pool + ": " + clip(state_of_order(pool), kMaxWhyChars), false, pool};
    }
    if (const bool fits = survey.best || survey.to_order; fits || !survey.busy.empty()) {
        return verdict::Wait{listed(fits ? survey.unheard : survey.busy)};
    }
    if (survey.overspent) {
        return verdict::Refuse{*survey.overspent};
    }
    if (!survey.untrusted.empty()) {
        return verdict::NeedTrust{in_order(survey.untrusted)};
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

Verdict Router::decide_shell(const Task& task) const {
    if (!task.round.passed_over.empty()) {
        return verdict::Refuse{task.round.passed_over.begin()->second};
    }
    const std::string& machine = task.machine.value();
    return board_.config.find_machine(machine) != nullptr &&
                   board_.state_of(task.lease.value_or(machine)).channel == Channel::connected
               ? Verdict(verdict::Place{machine, task.setup, task.lease})
               : verdict::Refuse{machine + " is not connected"};
}

verdict::Place Router::take(const Task& task, verdict::Place place) {
    loads(place.machine).placed.add(task, *place.setup);
    loads(place.machine).promised.add(task, *place.setup);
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

std::string Router::state_of_order(const std::string& pool) const {
    if (const auto& error = board_.state_of(pool).error) {
        return *error;
    }
    std::optional<std::string> coming;
    int made = 0;
    for (const auto& [name, lease] : board_.leases) {
        made += lease.pool == pool ? 1 : 0;
        if (lease.pool != pool || !lease.is_spare()) {
            continue;
        }
        if (const auto& error = board_.state_of(name).error) {
            return "a machine was made, but is not connected: " + *error;
        }
        coming = "a machine is being made";
    }
    return coming.value_or(made < board_.config.machine(pool).max_agents
                               ? "a machine has to be made"
                               : "all of its machines are in use; see `pastor pool list`");
}

void Router::consider(const Task& task, const Flock& flock, const Member& member, Pass pass,
                      Survey& survey) {
    const Machine& machine = *member.machine;
    const auto note = [&](Reasons& reasons, const std::string& why) {
        reasons[member.place] = machine.name + ": " + why;
    };
    if (const auto why = mismatch(flock, machine, task)) {
        return note(survey.mismatched, *why);
    }
    if (const auto tried = task.round.passed_over.find(machine.name);
        tried != task.round.passed_over.end()) {
        return note(survey.refused, tried->second);
    }
    Shared<Setup> setup;
    try {
        setup = setup_on(board_, task, machine);
    } catch (const Error& refusal) {
        return note(survey.refused, refusal.what());
    }
    if (const auto why =
            will_spend(board_, task, *setup) ? task.overspent(setup->limits) : std::nullopt) {
        survey.overspent = why;
        return;
    }
    const auto hold = held_with_fallbacks(board_, task, machine, setup);
    if (task.request->repo && board_.agents.needs_trust(*setup) &&
        !is_trusted(board_, machine.name, *task.request)) {
        survey.untrusted[member.place] = machine.name;
        return;
    }
    if (is_unheard(task, member)) {
        note(survey.unheard, "has not yet said what it holds");
    }
    if (const auto why = hold ? hold : busy(task, flock, machine, pass)) {
        return note(survey.busy, *why);
    }
    if (const auto& room = board_.state_of(machine.name).room;
        const auto why =
            room ? lack_of_room(machine, *room, will_spend(board_, task, *setup)) : std::nullopt) {
        return note(survey.busy, *why);
    }
    const int sandboxes = load_for(task, machine.name).sandboxes;
    if (const int most = machine.max_sandboxes.value_or(setup->containment.sandbox.max_sandboxes);
        setup->containment.enclosed() && sandboxes >= most) {
        return note(survey.busy, fmt::format("at max_sandboxes ({}/{})", sandboxes, most));
    }
    const bool lacks_machine = machine.pool && !task.lease && !ready_.contains(machine.name);
    if (auto& best = lacks_machine ? survey.to_order : survey.best; !best) {
        best = {machine.name, std::move(setup)};
    }
}

std::optional<std::string> Router::busy(const Task& task, const Flock& flock,
                                        const Machine& machine, Pass pass) {
    const MachineState& state = board_.state_of(machine.name);
    if (state.cordon) {
        return state.cordon->empty() ? "cordoned" : fmt::format("cordoned ({})", *state.cordon);
    }
    if (const MachineState& link = task.lease ? board_.state_of(*task.lease) : state;
        link.channel != Channel::connected) {
        return link.error ? "not connected: " + *link.error : "connecting";
    }
    const Load& used = load_for(task, machine.name);
    const auto& cap = flock.members.at(machine.name);
    if (cap && used.of_flock(flock.name) >= (pass == Pass::share ? cap->share : cap->max)) {
        return fmt::format("flock {} is at its cap ({}/{})", flock.name, used.of_flock(flock.name),
                           cap->max);
    }
    return used.lack_of_slot(machine, task);
}

Verdict route_one(const Board& board, const Task& task) {
    return Router(board).decide(task, Router::Pass::max);
}

}  // namespace pastor
