#pragma once

#include <deque>
#include <map>
#include <set>

#include "core/protocol/frames.hpp"
#include "tests/simulation/script.hpp"

namespace pastor::simulation {

/// A model of the runner: claims and journals that outlive a reboot, keepers that do not, and a
/// link that holds no state. All that it receives and sends is encoded.
class Machine {
public:
    explicit Machine(Truth& truth) : truth_(&truth) {}

    /// A new link, which ends the one before it.
    void connect();
    /// The machine's end of the link goes. The head may not notice.
    void hang_up();
    /// Takes one frame. Returns whether there was any.
    bool receive();
    /// Each keeper goes one event on. Returns whether any lives.
    bool work();
    void kill_keepers();

    int keepers() const;
    /// Apart from reviewers, which may be lent a machine.
    std::size_t tasks_served() const;
    bool has_link() const { return has_link_; }

    std::deque<std::string> from_head;
    std::deque<std::string> to_head;
    /// Whether the head holds its end of the link.
    bool head_listens = false;

private:
    struct Round {
        Plan plan;
        std::vector<RoundEvent> script;
        std::vector<RoundEvent> journal = {};
        bool has_keeper = true;
        bool is_released = false;
    };

    void handle(const HeadFrame& frame);
    void follow(const std::string& launch, std::int64_t seq);
    void relay();
    void say(const MachineFrame& frame) { to_head.push_back(encode(frame)); }

    Truth* truth_;
    bool has_link_ = false;
    std::map<std::string, Round> rounds_;
    /// The last event that was sent of each round that is followed.
    std::map<std::string, std::int64_t> followed_;
};

}  // namespace pastor::simulation
