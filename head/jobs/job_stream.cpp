#include "head/jobs/job_stream.hpp"

#include "core/base/json.hpp"
#include "head/state/job_run.hpp"

namespace pastor {
namespace {

constexpr Seconds kFirstRestart{1};
constexpr Seconds kLongestRestart{300};
constexpr std::int64_t kMostWaiting = 10'000;

}  // namespace

JobStream::JobStream(Loop& loop, JobServices& services, std::shared_ptr<const Job> job)
    : services_(services),
      job_(std::move(job)),
      connector_(services.catalog.connector(job_->connector)),
      back_off_(kFirstRestart),
      restart_(loop) {
    restart_.set({}, [this] { start(); });
}

bool JobStream::serves(const Job& job) const {
    const Connector& now = services_.catalog.connector(job.connector);
    return job.connector == job_->connector && job.connector_config == job_->connector_config &&
           now.streams && now.source.value().command == connector_.source.value().command;
}

void JobStream::start() {
    started_ = std::chrono::steady_clock::now();
    try {
        std::string request;
        services_.transaction([&] {
            JobState state = services_.ledger.job_store().state(job_->name);
            follow_query(*job_, state, services_.ledger.now());
            request = source_request(services_.ledger, *job_, connector_, state, "");
            services_.ledger.job_store().save(job_->name, state);
        });
        spool_.emplace(services_.places, connector_);
        const auto on_end = [this](const StepResult& result) {
            restart(result.failure ? result.failure->why : "it ended");
        };
        step_.reset();
        step_ = services_.start_step(
            {.connector = connector_,
             .step = connector_.source.value(),
             .input = std::move(request),
             .job = job_->name,
             .lane = "job." + job_->name,
             .endless = true},
            {[this](Json line) { spool_->add(std::move(line)); }, on_end, [this] { store(); }});
    } catch (const std::exception& failure) {
        restart(failure.what());
    }
}

void JobStream::store() {
    JobStore& store = services_.ledger.job_store();
    RunReport counted{job_->name};
    services_.transaction([&] {
        while (const auto update = spool_->next()) {
            store_update(store, *update, counted);
        }
        if (counted.items > 0 && store.waiting_count(job_->name) > kMostWaiting) {
            throw Error("too_large",
                        "more than {} of its items are waiting; raise max_tasks_per_run",
                        kMostWaiting);
        }
        JobState state = store.state(job_->name);
        if (counted.items > 0 || (spool_->cursor() && spool_->cursor() != state.cursor)) {
            state.cursor = spool_->cursor() ? spool_->cursor() : state.cursor;
            state.error.reset();
            store.save(job_->name, state);
        }
    });
}

void JobStream::restart(const std::string& why) {
    if (std::chrono::steady_clock::now() - started_ > kLongestRestart) {
        back_off_ = kFirstRestart;
    }
    restart_.set(std::exchange(back_off_, std::min(back_off_ * 2, kLongestRestart)),
                 [this] { start(); });
    try {
        services_.transaction([&] {
            Ledger& ledger = services_.ledger;
            record_job_failure(ledger, job_->name, ledger.job_store().state(job_->name),
                               "the stream stopped: " + why);
        });
    } catch (const std::exception& unstored) {
        services_.log(fmt::format("job {}: {}", job_->name, unstored.what()));
    }
}

}  // namespace pastor
