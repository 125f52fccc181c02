#pragma once

#include <list>

#include "head/jobs/job_run.hpp"
#include "head/jobs/job_stream.hpp"
#include "head/outbox/sender.hpp"

namespace pastor {

/// Runs each job when it is due, and never twice at once.
class Jobs {
public:
    /// Unless `online`, nothing is scheduled or delivered, and only rehearsals run.
    Jobs(Loop& loop, const Places& places, Ledger& ledger,
         std::function<void(const Callback&)> transaction, bool online);

    JobServices& shop() { return shop_; }
    const JobBook& book() const { return shop_.book; }

    /// Reads the job files and the connectors again. It may be called inside a turn.
    void reload(bool config_changed);

    /// Starts a run, or joins the one that is under way.
    SharedReport run(const std::shared_ptr<const Job>& job, JobRun::Purpose purpose);
    bool is_running(const std::string& name) const { return runs_.contains(name); }

    /// Nothing for a disabled job.
    std::optional<Time> next_due(const Job& job);

    void wake_courier();

    /// Has those who wait for something that is not stored look again.
    void tell_clients();

private:
    void look_soon(std::chrono::milliseconds delay);
    void look();
    void match_streams();

    JobServices shop_;
    bool online_;
    OutboxSender sender_;
    std::map<std::string, JobRun> runs_;
    std::list<JobRun> dry_runs_;
    std::map<std::string, JobStream> streams_;
    Timer soon_;
    Alarm next_due_;
};

}  // namespace pastor
