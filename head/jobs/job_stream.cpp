#include "head/jobs/job_stream.hpp"

#include "core/base/json.hpp"
#include "head/jobs/job_run.hpp"
#include "head/log/log.hpp"

namespace pastor {
namespace {

constexpr Seconds kFirstRestart{1};
constexpr Seconds kLongestRestart{300};
constexpr std::int64_t kMostWaiting = 10'000;

}  // namespace

JobStream::JobStream(JobServices& shop, std::shared_ptr<const Job> job)
    : shop_(shop),
      job_(std::move(job)),
      connector_(shop.book.connector(job_->connector)),
      back_off_(kFirstRestart),
      restart_(shop.loop) {
    restart_.set({}, [this] { start(); });
}

bool JobStream::serves(const Job& job) const {
    const Connector& now = shop_.book.connector(job.connector);
    return job.connector == job_->connector && job.connector_config == job_->connector_config &&
           now.streams && now.source.value().command == connector_.source.value().command;
}

void JobStream::start() {
    started_ = std::chrono::steady_clock::now();
    try {
        std::string question;
        shop_.transaction([&] {
            JobState state = shop_.ledger.job_store().state(job_->name);
            follow_question(*job_, state, shop_.ledger.now());
            question = question_for(shop_, *job_, state, "");
            shop_.ledger.job_store().save(job_->name, state);
        });
        findings_.emplace(shop_.places, connector_);
        step_.emplace(
            shop_.loop, connector_, connector_.source.value(),
            StepRun::Setting{shop_.places, job_->name, "job." + job_->name, false, true}, question,
            StepRun::Handlers{
                [this](Json line) { findings_->add(std::move(line)); },
                [this](const auto& failure) { restart(failure ? failure->why : "it ended"); },
                [this] { store(); }});
    } catch (const std::exception& failure) {
        restart(failure.what());
    }
}

void JobStream::store() {
    JobStore& store = shop_.ledger.job_store();
    RunReport counted{job_->name};
    shop_.transaction([&] {
        while (const auto finding = findings_->next()) {
            store_finding(store, *finding, counted);
        }
        if (counted.items > 0 && store.waiting_count(job_->name) > kMostWaiting) {
            throw Error("too_large",
                        "more than {} of its items are waiting; raise max_tasks_per_run",
                        kMostWaiting);
        }
        JobState state = store.state(job_->name);
        if (counted.items > 0 || (findings_->cursor() && findings_->cursor() != state.cursor)) {
            state.cursor = findings_->cursor() ? findings_->cursor() : state.cursor;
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
        shop_.transaction([&] {
            JobState state = shop_.ledger.job_store().state(job_->name);
            record_failure(shop_.ledger, job_->name, state, "the stream stopped: " + why);
        });
    } catch (const std::exception& unstored) {
        log_line(fmt::format("job {}: {}", job_->name, unstored.what()));
    }
}

}  // namespace pastor
