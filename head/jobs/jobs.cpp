#include "head/jobs/jobs.hpp"

#include "head/connectors/step_process.hpp"
#include "head/outbox/replies.hpp"

namespace pastor {
namespace {

using std::chrono::milliseconds;

/// Lets the command that started the head, or that follows an edit, come before the schedule.
constexpr milliseconds kAfterChange{300};
constexpr Seconds kAfterStoreFailure{60};

}  // namespace

Jobs::Jobs(Loop& loop, const Places& places, SavedFiles& saved_files, Ledger& ledger,
           std::function<void(const Callback&)> transaction, bool online)
    : loop_(loop),
      services_{places, saved_files, ledger, std::move(transaction),
                [this](const StepRequest& request, const StepHandlers& handlers) {
                    return std::make_unique<StepProcess>(loop_, this->places(),
                                                         services_.saved_files, request, handlers);
                }},
      online_(online) {
    fill_outbox_from(ledger, catalog());
}

void Jobs::wake_outbox() {
    if (online_) {
        outbox_soon_.set({}, [this] { outbox_due_.set(sender_.poll(current_time())); });
        notifiers_.wake();
    }
}

void Jobs::wake_polls() {
    if (online_ && services_.ledger.threads().has_watched()) {
        polls_.wake();
    }
}

void Jobs::reload(bool config_changed) {
    if (!files_.refresh() && !config_changed) {
        return;
    }
    services_.catalog.load(files_.sources(), services_.ledger.board());
    if (online_) {
        services_.ledger.touch();
        poll_soon(kAfterChange);
        wake_outbox();
        wake_polls();
    }
}

std::optional<Time> Jobs::next_due(const Job& job) {
    const Time now = current_time();
    JobState state = services_.ledger.job_store().state(job.name);
    follow_schedule(job, state, now);
    return job.enabled ? std::optional(pastor::next_due(job, state, now)) : std::nullopt;
}

SharedReport Jobs::run(const std::shared_ptr<const Job>& job, RunPurpose purpose) {
    const bool is_by_hand = purpose == RunPurpose::by_hand;
    // A run by hand that finds the job due stands for that slot.
    if (is_by_hand && next_due(*job).value_or(Time::max()) <= current_time()) {
        purpose = RunPurpose::scheduled;
    }
    JobRun run(services_.ledger, job, catalog().connector(job->connector), purpose, current_time());
    if (is_by_hand) {
        run.make_thorough();
    }
    if (purpose == RunPurpose::dry_run) {
        const auto on_end = [this] {
            dry_runs_.remove_if(
                [](const RunDriver& one) { return one.report()->outcome != RunOutcome::running; });
            tell_clients();
        };
        return dry_runs_.emplace_back(loop_, services_, std::move(run), on_end).report();
    }
    const auto on_end = [this, name = job->name] {
        // If a failure could not be stored either, its back-off is unknown, and must not be zero.
        const bool failed = runs_.at(name).report()->error.has_value();
        runs_.erase(name);
        poll_soon(failed ? Seconds(1) : Seconds(0));
        tell_clients();
    };
    return runs_.try_emplace(job->name, loop_, services_, std::move(run), on_end)
        .first->second.report();
}

void Jobs::tell_clients() {
    try {
        services_.transaction([this] { services_.ledger.touch(); });
    } catch (const std::exception& failure) {
        services_.log(failure.what());
    }
}

void Jobs::poll_soon(milliseconds delay) {
    soon_.set(delay, [this] {
        try {
            poll();
        } catch (const std::exception& failure) {
            services_.log(fmt::format("the jobs: {}", failure.what()));
            next_due_.set(current_time() + kAfterStoreFailure);
        }
    });
}

void Jobs::poll() {
    std::optional<Time> next;
    for (const auto& [name, entry] : catalog().entries()) {
        const auto& job = entry.job;
        if (!job || is_running(name)) {
            continue;
        }
        JobStore& store = services_.ledger.job_store();
        if (JobState state = store.state(name); follow_schedule(*job, state, current_time())) {
            services_.transaction([&] { store.save(job->name, state); });
        }
        const auto due = next_due(*job);
        if (due && *due <= current_time()) {
            run(job, RunPurpose::scheduled);
        } else if (due) {
            next = std::min(*due, next.value_or(*due));
        }
    }
    next_due_.set(next);
    match_streams();
}

void Jobs::match_streams() {
    std::erase_if(streams_, [&](const auto& entry) {
        const auto job = catalog().job(entry.first);
        return !job || !job->enabled || !entry.second.serves(*job);
    });
    for (const auto& [name, entry] : catalog().entries()) {
        if (entry.job && entry.job->enabled && catalog().connector(entry.job->connector).streams) {
            streams_.try_emplace(name, loop_, services_, entry.job);
        }
    }
}

}  // namespace pastor
