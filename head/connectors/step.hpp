#pragma once

#include <memory>

#include "core/base/json_fwd.hpp"
#include "core/jobs/connector.hpp"

// Running one of a connector's programs. The head does so with `StepProcess`.
namespace pastor {

struct StepRequest {
    const Connector& connector;
    const Step& step;
    /// The line for its stdin.
    std::string input;
    std::optional<std::string> job;
    /// Two steps of one lane never overlap, not even if one belongs to a head that was killed.
    std::string lane;
    /// These take the place of any in the connector's `.env`.
    StringMap variables = {};
    /// Gets a copy of the connector's state folder, and leaves no log.
    bool dry_run = false;
    /// May run and print for ever.
    bool endless = false;
};

struct StepResult {
    std::optional<StepFailure> failure = {};
    /// A built-in connector's warning, or how many lines were not in the protocol.
    std::optional<std::string> warning = {};
};

/// None is called before the step's start has returned.
struct StepHandlers {
    /// Each line but those of type "log" and "error". If this throws `protocol_error` the line is
    /// logged and skipped; anything else fails the step.
    std::function<void(Json line)> on_line;
    /// The last call. It may destroy the step.
    std::function<void(const StepResult&)> on_end;
    /// After the lines of one read.
    std::function<void()> on_pause = [] {};
};

/// Destroying this ends the program, and no handler is called after that.
class RunningStep {
public:
    RunningStep() = default;
    RunningStep(const RunningStep&) = delete;
    RunningStep& operator=(const RunningStep&) = delete;
    virtual ~RunningStep() = default;
};

/// Throws if the program cannot be started.
using StartStep = std::function<std::unique_ptr<RunningStep>(const StepRequest&, StepHandlers)>;

}  // namespace pastor
