#pragma once

#include <thread>

#include "core/base/loop.hpp"
#include "core/base/places.hpp"
#include "head/config/saved_files.hpp"
#include "head/connectors/step_output.hpp"

namespace pastor {

/// A step as a real process. Destroying this kills its process group.
class StepProcess : public RunningStep {
public:
    /// Throws if the program cannot be started.
    StepProcess(Loop& loop, const Places& places, SavedFiles& files, const StepRequest& request,
                const StepHandlers& handlers);
    ~StepProcess() override;

    const StepOutput& output() const { return output_; }

private:
    void kill_if_aborted() const;
    void on_exit();

    std::function<void(const StepResult&)> on_end_;
    StepOutput output_;
    /// A dry run's copy of the connector's state folder.
    fs::path scratch_;
    pid_t child_ = 0;
    std::thread waiter_;
    Timer timeout_;
    std::optional<Stream> stdin_, stdout_, stderr_, exit_;
};

}  // namespace pastor
