#pragma once

#include "core/base/loop.hpp"
#include "head/connectors/forge_tokens.hpp"
#include "head/jobs/item_spool.hpp"
#include "head/jobs/poll_driver.hpp"
#include "head/state/job_run.hpp"

namespace pastor {

/// Carries out a `JobRun`: starts its connector's steps, and gives it one transaction after
/// another, with the loop free in between.
class RunDriver {
public:
    /// Begins on the loop. `on_end` comes after the report is complete, and may destroy this.
    RunDriver(Loop& loop, JobServices& services, JobRun run, Callback on_end);

    const SharedReport& report() const { return run_.report(); }

private:
    void then(Callback phase);
    void begin();
    void poll();
    void store();
    void take();
    void claim(const Item& item);
    void start(const Step& step, std::string input, StepHandlers handlers);
    void commit(const Callback& work);
    void fail(const StepFailure& failure);
    void end(RunOutcome outcome);

    JobServices& services_;
    JobRun run_;
    Callback on_end_;
    ForgeToken token_;
    std::optional<ItemSpool> spool_;
    std::unique_ptr<RunningStep> step_;
    std::optional<PollDriver> polls_;
    Seconds pause_{0};
    Timer next_;
};

}  // namespace pastor
