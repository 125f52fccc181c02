#include "core/settings/merge.hpp"
#include "core/tasks/setup.hpp"

namespace pastor {
namespace {

/// A folder in place, a worktree and a clone cannot be turned into one another.
void require_same_workspace(const Setup& earlier, const Setup& today) {
    const Isolation began = earlier.containment.level;
    if (today.containment.level != began && began < Isolation::clone) {
        throw Error("isolation_changed",
                    "it began with isolation {}, and {} now asks for {}; retry it instead",
                    name_of(began), today.origin_of("isolation").text,
                    name_of(today.containment.level));
    }
}

/// The profile that the task would inherit today may tighten it, but not loosen it.
void tighten_profile(Setup& next, const Setup& today, const Setup& inherited) {
    if (inherited.mode && (!next.mode || inherited.mode < next.mode)) {
        next.profile = inherited.profile;
        next.from["profile"] = inherited.origin_of("profile");
    }
    for (const auto& mode : {today.mode, inherited.mode}) {
        if (mode) {
            next.mode = std::min(*mode, next.mode.value_or(Mode::full));
        }
    }
    next.lists.add({}, inherited.lists.deny, inherited.lists.ask);
}

}  // namespace

Setup resolve_again(const Config& config, const Flock& flock, const Machine& machine,
                    Request request, Setup earlier) {
    request.layer.agent = earlier.agent;
    request.layer.model.reset();
    request.layer.isolation = earlier.containment.level;
    const bool is_in_place = earlier.containment.level == Isolation::none;
    const Setup inherited = resolve(config, flock, machine, request, is_in_place);
    request.layer.profile = earlier.profile;
    const Setup today = resolve(config, flock, machine, request, is_in_place);
    require_same_workspace(earlier, today);

    Setup next = std::move(earlier);
    settings::merge_for_later_round(next, today);
    tighten_profile(next, today, inherited);
    next.may_go_unchecked = today.may_go_unchecked;
    next.preparation = today.preparation;
    // Who pays is today's, as the budget is.
    next.provider = today.provider;
    next.api = today.api;
    next.account = today.account;
    next.has_daily_budget = today.has_daily_budget;
    return next;
}

}  // namespace pastor
