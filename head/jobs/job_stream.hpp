#pragma once

#include "core/base/loop.hpp"
#include "head/connectors/services.hpp"
#include "head/jobs/item_spool.hpp"

namespace pastor {

/// Keeps a job's streaming connector up, and stores its items as they come. The job's runs make
/// tasks of them.
class JobStream {
public:
    JobStream(Loop& loop, JobServices& services, std::shared_ptr<const Job> job);

    /// Whether it was started for the job and the connector as they now are.
    bool serves(const Job& job) const;

private:
    void start();
    void store();
    void restart(const std::string& why);

    JobServices& services_;
    std::shared_ptr<const Job> job_;
    Connector connector_;
    std::optional<ItemSpool> spool_;
    std::unique_ptr<RunningStep> step_;
    std::chrono::steady_clock::time_point started_;
    Seconds back_off_;
    Timer restart_;
};

}  // namespace pastor
