#pragma once

#include "core/routing/placement.hpp"

namespace pastor {

/// Chooses a machine for one task after another, and counts each that it places.
class Router {
public:
    /// Places go first to flocks below their share; what is left goes up to each flock's maximum.
    enum class Pass { share, max };

    explicit Router(const Board& board);

    Verdict decide(const Task& task, Pass pass);

private:
    struct Survey;
    struct Loads {
        Load placed;
        /// With the tasks that wait for a pool to make them a machine.
        Load promised;
    };

    /// Looked up once, since a flock may have thousands.
    struct Member {
        const Machine* machine;
        const MachineState* state;
        const Loads* loads;
        /// Among the members, in flock.toml.
        std::size_t place;
    };

    /// The lowest is the best. It only rises while a router lives.
    using Rank = std::tuple<bool, int, std::size_t>;

    struct Members {
        /// Each by the rank that it had when it was last looked at.
        std::map<Rank, Member> by_rank;
        bool has_connecting = false;
    };

    Members& members(const Flock& flock, const Task& task);
    Survey survey_for(const Task& task, const Flock& flock, Pass pass);
    Verdict decide_agent(const Task& task, const Flock& flock, Pass pass);
    Verdict decide_shell(const Task& task) const;
    bool can_skip(const Task& task, const Flock& flock, const Member& member, Pass pass,
                  const Survey& survey);
    void consider(const Task& task, const Flock& flock, const Member& member, Pass pass,
                  Survey& survey);
    std::optional<std::string> busy(const Task& task, const Flock& flock, const Machine& machine,
                                    Pass pass);
    bool is_unheard(const Task& task, const Member& member) const;
    static Rank rank(const Member& member);
    verdict::Place take(const Task& task, verdict::Place place);
    std::string state_of_order(const std::string& pool) const;
    Loads& loads(const std::string& machine);
    const Load& load_for(const Task& task, const std::string& machine);

    const Board& board_;
    std::map<std::string, Loads> loads_;
    /// By flock and pin.
    std::map<std::pair<const Flock*, std::optional<std::string>>, Members> members_;
    /// Each pool's spare machines that are connected. No list is empty.
    std::map<std::string, Strings> ready_;
};

/// What would happen to `task` if it were first in the queue.
Verdict route_one(const Board& board, const Task& task);

}  // namespace pastor
