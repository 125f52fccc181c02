#pragma once

#include <list>

#include "core/base/alarm.hpp"
#include "head/config/job_files.hpp"
#include "head/jobs/head_polls.hpp"
#include "head/jobs/job_stream.hpp"
#include "head/jobs/run_driver.hpp"
#include "head/outbox/notifiers.hpp"
#include "head/outbox/sender.hpp"

namespace pastor {

/// Joins the jobs and the outbox to the clock, their files and real processes. Each job runs when
/// it is due, and never twice at once.
class Jobs {
public:
    /// Unless `online`, nothing is scheduled or sent, and there are only dry runs.
    Jobs(Loop& loop, const Places& places, SavedFiles& saved_files, Ledger& ledger,
         std::function<void(const Callback&)> transaction, bool online);

    Loop& loop() { return loop_; }
    JobServices& services() { return services_; }
    const Places& places() const { return services_.places; }
    const JobCatalog& catalog() const { return services_.catalog; }

    /// Puts any edit of a job or a connector in force. It may be called inside a transaction.
    void reload(bool config_changed);

    /// Starts a run, or joins the one that is under way.
    SharedReport run(const std::shared_ptr<const Job>& job, RunPurpose purpose);
    bool is_running(const std::string& name) const { return runs_.contains(name); }

    /// Nothing for a disabled job.
    std::optional<Time> next_due(const Job& job);

    /// Sends what is due soon.
    void wake_outbox();
    const OutboxSender& sender() const { return sender_; }
    const Notifiers& notifiers() const { return notifiers_; }

    /// Sees that pull requests with no job are polled.
    void wake_polls();
    HeadPolls& polls() { return polls_; }
    /// Has those who wait for something that is not stored look again.
    void tell_clients();

private:
    void poll_soon(std::chrono::milliseconds delay);
    void poll();
    void match_streams();

    Loop& loop_;
    JobServices services_;
    bool online_;
    JobFiles files_{services_.places, services_.saved_files};
    std::map<std::string, RunDriver> runs_;
    std::list<RunDriver> dry_runs_;
    std::map<std::string, JobStream> streams_;
    Timer soon_{loop_};
    Alarm next_due_{loop_, [this] { poll_soon({}); }};
    OutboxSender sender_{services_, [this] { wake_outbox(); }};
    HeadPolls polls_{loop_, services_, [this] { tell_clients(); }};
    Notifiers notifiers_{loop_, services_};
    Timer outbox_soon_{loop_};
    Alarm outbox_due_{loop_, [this] { wake_outbox(); }};
};

}  // namespace pastor
