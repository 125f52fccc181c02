#pragma once

#include "core/base/alarm.hpp"
#include "head/jobs/services.hpp"
#include "head/jobs/step_run.hpp"

namespace pastor {

/// Empties the outbox. A parcel is tried until its step succeeds, ten times at most, across any
/// number of restarts; so a step may run twice, and the built-in ones are written for that. A push
/// is judged here, just before it goes, by its job as that is then.
class OutboxSender {
public:
    explicit OutboxSender(JobServices& shop);

    /// Looks at the outbox soon. It may be called inside a turn.
    void wake();

private:
    void look();
    void deliver(OutboxEntry parcel);
    void settle(const OutboxEntry& sent, const std::optional<StepRun::Failure>& failure);

    JobServices& shop_;
    std::map<std::string, StepRun> lanes_;
    Timer soon_;
    Alarm next_due_;
};

}  // namespace pastor
