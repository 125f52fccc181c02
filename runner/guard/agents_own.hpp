#pragma once

#include <set>

#include "agents/adapter.hpp"
#include "runner/guard/start.hpp"

namespace pastor {

/// Tells the agent's own program starts, which no rule is about, from those of its commands.
///
/// Before it has its prompt nobody can steer an agent, so whatever shares its input then is the
/// agent or a wrapper of it. Afterwards a start is its own only in a child that it has just forked.
class AgentsOwn {
public:
    AgentsOwn(const Plan& plan, const Session& session) : plan_(plan), session_(session) {}

    void end_start_up() { starting_ = false; }

    /// It has to be shown every start.
    bool claims(Start& start);

    /// Whether the start is below one of the agent's own that runs nothing a model chose.
    bool is_part_of_housekeeping(Start& start) const { return descends_from(start, housekeeping_); }
    /// Whether it is below a git that the agent runs for itself, outside the limits on writes.
    bool is_below_unconfined_git(Start& start) const { return descends_from(start, gits_); }

private:
    bool shares_input(const Start& start);
    bool confines_a_command(Start& start);
    bool claims_child(Start& start);

    const Plan& plan_;
    const Session& session_;
    bool starting_ = true;
    /// The process that becomes the agent.
    pid_t first_ = 0;
    std::pair<pid_t, std::string> script_;
    std::optional<std::pair<dev_t, ino_t>> input_;
    /// When each process of the agent started, by its id.
    std::map<pid_t, std::uint64_t> agents_;
    std::set<ProcessIdentity> housekeeping_;
    /// In workspace mode: shells that are about to start `confine`, and those that have.
    std::set<ProcessIdentity> shells_;
    std::set<ProcessIdentity> confining_;
    std::set<ProcessIdentity> gits_;
};

}  // namespace pastor
