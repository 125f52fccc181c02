#pragma once

#include <list>

#include "head/connectors/step.hpp"
#include "tests/simulation/model_forge.hpp"

namespace pastor::simulation {

/// The steps of the forge's connector, with no processes. A poll is the real one, and so is the
/// search for a comment's marker. A step makes its requests at one time, and the head gets each of
/// its lines, and its end, at others.
class ModelSteps {
public:
    ModelSteps(Dice& dice, ModelRepo& repo, ModelForge& forge)
        : dice_(dice), repo_(repo), forge_(forge) {}

    std::unique_ptr<RunningStep> start(const StepRequest& request, StepHandlers handlers);
    /// One of the steps goes on a little. Returns whether there was any.
    bool advance();
    /// What a dead head has left running may still reach the forge.
    void on_head_died();

    /// When the step that is now talking to the head began its requests.
    Time read_at() const { return read_at_; }

private:
    struct Running;

    void work(Running& step);
    void comment(const Json& input);
    PushedPull push(const Json& input);

    Dice& dice_;
    ModelRepo& repo_;
    ModelForge& forge_;
    std::list<Running*> running_;
    Time read_at_;
    /// As `post_once` notes in files: when each marker was last sent.
    std::map<std::string, Time> sent_at_;
};

}  // namespace pastor::simulation
