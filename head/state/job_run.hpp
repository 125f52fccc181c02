#pragma once

#include "core/jobs/run_report.hpp"
#include "head/state/ledger.hpp"
#include "head/state/poll_run.hpp"

namespace pastor {

enum class RunPurpose {
    scheduled,
    by_hand,
    /// Stores nothing, and reports the prompts.
    dry_run,
};

/// Gives a connector's output one item at a time, and then nothing.
using NextUpdate = std::function<std::optional<ItemUpdate>()>;

/// What one run of a job does with its connector's output: store the items, make tasks of those
/// that wait, and only then move the cursor. Each call belongs in a transaction of its own, which
/// is short so that the head stays free for others. A run that is cut off is simply run again.
class JobRun {
public:
    JobRun(Ledger& ledger, std::shared_ptr<const Job> job, Connector connector, RunPurpose purpose,
           Time started);

    const Job& job() const { return *job_; }
    const Connector& connector() const { return connector_; }
    bool is_dry() const { return purpose_ == RunPurpose::dry_run; }
    /// A person has asked for it, even if it stands for a slot of the schedule.
    void make_thorough() { is_thorough_ = true; }
    const SharedReport& report() const { return report_; }

    /// Returns the line for the connector's stdin.
    std::string begin();

    /// For the polls that come before the items are stored. Without `may_start`, a mention is left
    /// to another job, unless it is for a task of this one.
    Poller poller(bool may_start);

    /// Returns whether that was the last batch. `complete` says that there are no other items.
    bool store_batch(const NextUpdate& next, bool complete);

    /// `current` is the job as it is now: one that was edited or removed takes no more.
    bool can_take_more(const Job* current) const;
    /// Stops at an item that the connector has to claim first, and returns that.
    std::optional<Item> take_batch();

    /// The item stays waiting until its task exists, and a connector recognises its own claim. So
    /// a crash between these two loses nothing. `lost` says that someone else has the item.
    std::string claim_request(const Item& item) const;
    void end_claim(const Item& item, const std::optional<StepFailure>& failure, bool lost);

    /// `pause` is how long a server has asked to be left alone.
    void succeed(const std::optional<std::string>& cursor, Seconds pause = {});
    void fail(const StepFailure& failure);

    /// For a dry run: reports what storing and taking would come to, without a write.
    void preview(const NextUpdate& next, bool complete);

private:
    bool admits(const Item& item);
    void hold(const Item& item, const std::string& reason);
    std::optional<TaskId> take_mentioned(const Item& item, const Mention& mention);
    void take(const Item& item);

    Ledger& ledger_;
    std::shared_ptr<const Job> job_;
    Connector connector_;
    RunPurpose purpose_;
    Time started_;
    SharedReport report_;
    bool is_thorough_ = false;
    bool relisting_ = false;
    bool looks_further_back_ = false;
    /// The keys that the connector has named in this run.
    std::set<std::string> named_;
    /// The keys that are yet to be considered, the next one last.
    Strings waiting_;
    int room_;
};

/// The line for the stdin of a connector's source. `slot` is the time that the run stands for.
std::string source_request(Ledger& ledger, const Job& job, const Connector& connector,
                           const JobState& state, const std::string& slot);

/// Stores it, and counts it into the report.
void store_update(JobStore& store, const ItemUpdate& update, RunReport& report);

/// Saves the state with that failure, and records `job.failed`.
void record_job_failure(Ledger& ledger, const std::string& job, JobState state,
                        const std::string& why);

}  // namespace pastor
