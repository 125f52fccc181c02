#pragma once

#include "head/jobs/findings.hpp"
#include "head/jobs/forge_tokens.hpp"
#include "head/jobs/report.hpp"
#include "head/jobs/step_run.hpp"

namespace pastor {

/// One run of a job: ask the connector, store what it found, make tasks of what waits, and only
/// then move the cursor. Each step is safe to repeat, and goes in turns of a few items so that
/// the head stays free for others.
class JobRun {
public:
    enum class Purpose {
        scheduled,
        by_hand,
        /// Stores nothing, and reports the prompts.
        dry_run,
    };

    /// Begins on the loop. `ended` comes after the report is complete, and may destroy the run.
    JobRun(JobServices& shop, std::shared_ptr<const Job> job, Purpose purpose, Callback ended);

    const SharedReport& report() const { return report_; }

private:
    using Phase = void (JobRun::*)();

    void next(Phase phase);
    void ask();
    void store_findings();
    void take_waiting();
    void claim(const Item& item);
    void rehearse();
    bool admits(const Item& item);
    void take(const Item& item);
    void succeed();
    void fail(const StepRun::Failure& failure);
    StepRun::Setting setting() const;

    JobServices& shop_;
    std::shared_ptr<const Job> job_;
    Connector connector_;
    Purpose purpose_;
    Callback ended_;
    SharedReport report_;
    Time started_;
    bool relisting_ = false;
    bool looks_further_back_ = false;
    ForgeToken token_;
    std::optional<Findings> findings_;
    /// The keys that this run has named.
    std::set<std::string> met_;
    /// The keys that are yet to be considered, the next one last.
    Strings waiting_;
    int room_;
    std::optional<StepRun> step_;
    Timer next_;
};

/// Counts a finding into `report` and stores it. Call it inside a turn.
void store_finding(JobStore& store, const Findings::Finding& finding, RunReport& report);

/// Notes a failure in the job's state, and raises `job.failed`. Call it inside a turn.
void record_failure(Ledger& ledger, const std::string& job, JobState& state,
                    const std::string& why);

}  // namespace pastor
