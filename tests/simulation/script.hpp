#pragma once

#include <map>
#include <set>

#include "core/protocol/frames.hpp"

namespace pastor::simulation {

/// What the machines really did, which no fault erases.
struct Truth {
    /// By task, round, and what a round of checks ran on.
    std::map<std::tuple<TaskId, int, std::optional<CheckSubject>>, int> starts;
    /// The tasks that a fault ended while a machine had them, or their reviewer.
    std::set<TaskId> killed;
    /// Each task's latest commit, and the commits that were seen to pass.
    std::map<TaskId, std::string> tips;
    std::set<std::string> checked;
    std::set<std::string> approved;
    /// The tasks that have failed a check or a review.
    std::set<TaskId> rejected;

    /// For an event that a keeper has just written.
    void note(const Plan& plan, const RoundEvent& event);
};

constexpr const char* kOutput = "one\ntwo\n";

/// All that a round's keeper writes if nothing stops it. Whether the work is good follows from the
/// launch id.
std::vector<RoundEvent> script_for(const Plan& plan, const Truth& truth);

}  // namespace pastor::simulation
