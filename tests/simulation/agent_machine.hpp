#pragma once

#include "core/protocol/frames.hpp"
#include "tests/simulation/follow_witness.hpp"

namespace pastor::simulation {

/// A model of a runner that has workspaces, and whose agents fix, change nothing, fail or ask. A
/// commit's bundle is its id. The faults of machines and links belong to `Machine`.
class AgentMachine {
public:
    AgentMachine(Dice& dice, ModelRepo& repo, FollowWitness& witness)
        : dice_(dice), repo_(repo), witness_(witness) {}

    /// Whatever was on its way is lost.
    frame::Hello connect();
    /// Each of these returns whether there was anything to do.
    bool receive();
    bool work();

    /// The latest commit in each workspace.
    std::map<TaskId, std::string> tips() const;

    std::deque<HeadFrame> from_head;
    std::vector<MachineFrame> to_head;

private:
    struct Folder {
        std::string base;
        std::string tip;
        bool is_merging = false;
    };
    struct Round {
        frame::Start start;
        std::vector<RoundEvent> journal = {};
        bool has_ended = false;
        /// How much of the journal has been sent, while the head follows it.
        std::optional<std::int64_t> sent = {};
    };

    void follow(const std::string& launch, std::int64_t seq);
    void tend(const frame::WorkspaceRequest& order);
    void begin(Round& round);
    void end(Round& round, Ending how);
    event::Changed collect(TaskId task);
    void relay();

    Dice& dice_;
    ModelRepo& repo_;
    FollowWitness& witness_;
    std::map<std::string, Round> rounds_;
    std::map<TaskId, Folder> folders_;
};

}  // namespace pastor::simulation
