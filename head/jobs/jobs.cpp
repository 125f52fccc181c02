#include "head/jobs/jobs.hpp"

#include "core/base/json.hpp"
#include "head/jobs/replies.hpp"
#include "head/log/log.hpp"

namespace pastor {
namespace {

using std::chrono::milliseconds;

/// Lets the command that started the head, or that follows an edit, come before the schedule.
constexpr milliseconds kAfterChange{300};
constexpr Seconds kAfterStoreFailure{60};

}  // namespace

Jobs::Jobs(Loop& loop, const Places& places, Ledger& ledger,
           std::function<void(const Callback&)> transaction, bool online)
    : shop_{loop, places, ledger, std::move(transaction)},
      online_(online),
      sender_(shop_),
      soon_(loop),
      next_due_(loop, [this] { look_soon({}); }) {
    ledger.on_event = [this](const Json& record) {
        if (queue_hooks(shop_, record)) {
            wake_courier();
        }
    };
    ledger.on_parcel = [this] { wake_courier(); };
    ledger.on_finished = [this](const Task& task) {
        queue_replies(shop_, task);
        if (task.job != kManualJob) {
            wake_courier();
        }
    };
}

void Jobs::wake_courier() {
    if (online_) {
        sender_.wake();
    }
}

void Jobs::reload(bool config_changed) {
    if (shop_.book.refresh(shop_.ledger.board(), config_changed) && online_) {
        shop_.ledger.touch();
        look_soon(kAfterChange);
        wake_courier();
    }
}

std::optional<Time> Jobs::next_due(const Job& job) {
    const Time now = current_time();
    JobState state = shop_.ledger.job_store().state(job.name);
    follow_schedule(job, state, now);
    return job.enabled ? std::optional(pastor::next_due(job, state, now)) : std::nullopt;
}

SharedReport Jobs::run(const std::shared_ptr<const Job>& job, JobRun::Purpose purpose) {
    if (purpose == JobRun::Purpose::dry_run) {
        const auto ended = [this] {
            dry_runs_.remove_if([](const JobRun& run) { return !run.report()->outcome.empty(); });
            tell_clients();
        };
        return dry_runs_.emplace_back(shop_, job, purpose, ended).report();
    }
    const auto ended = [this, name = job->name] {
        // If a failure could not be stored either, its back-off is unknown, and must not be zero.
        const bool failed = runs_.at(name).report()->error.has_value();
        runs_.erase(name);
        look_soon(failed ? Seconds(1) : Seconds(0));
        tell_clients();
    };
    // A run by hand that finds the job due stands for that slot.
    const bool due = next_due(*job).value_or(Time::max()) <= current_time();
    return runs_
        .try_emplace(job->name, shop_, job, due ? JobRun::Purpose::scheduled : purpose, ended)
        .first->second.report();
}

void Jobs::tell_clients() {
    try {
        shop_.transaction([this] { shop_.ledger.touch(); });
    } catch (const std::exception& failure) {
        log_line(failure.what());
    }
}

void Jobs::look_soon(milliseconds delay) {
    soon_.set(delay, [this] {
        try {
            look();
        } catch (const std::exception& failure) {
            log_line(fmt::format("the jobs: {}", failure.what()));
            next_due_.set(current_time() + kAfterStoreFailure);
        }
    });
}

void Jobs::look() {
    std::optional<Time> next;
    for (const auto& [name, page] : book().pages()) {
        const auto& job = page.job;
        if (!job || is_running(name)) {
            continue;
        }
        JobStore& store = shop_.ledger.job_store();
        if (JobState state = store.state(name); follow_schedule(*job, state, current_time())) {
            shop_.transaction([&] { store.save(job->name, state); });
        }
        const auto due = next_due(*job);
        if (due && *due <= current_time()) {
            run(job, JobRun::Purpose::scheduled);
        } else if (due) {
            next = std::min(*due, next.value_or(*due));
        }
    }
    next_due_.set(next);
    match_streams();
}

void Jobs::match_streams() {
    std::erase_if(streams_, [&](const auto& entry) {
        const auto job = book().job(entry.first);
        return !job || !job->enabled || !entry.second.serves(*job);
    });
    for (const auto& [name, page] : book().pages()) {
        if (page.job && page.job->enabled && book().connector(page.job->connector).streams) {
            streams_.try_emplace(name, shop_, page.job);
        }
    }
}

}  // namespace pastor
