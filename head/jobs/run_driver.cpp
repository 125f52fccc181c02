#include "head/jobs/run_driver.hpp"

#include "core/base/json.hpp"

namespace pastor {
namespace {

/// Of several jobs that hear the same mention, one that delivers starts the task.
bool is_first_to_answer(const JobCatalog& catalog, const Job& job) {
    return job.request.deliver ||
           std::none_of(catalog.entries().begin(), catalog.entries().end(), [&](const auto& entry) {
               const auto& other = entry.second.job;
               return other && other->enabled && other->request.deliver && other->forge &&
                      job.forge && other->forge->key() == job.forge->key() &&
                      other->connector == job.connector && other->mention == job.mention;
           });
}

}  // namespace

RunDriver::RunDriver(Loop& loop, JobServices& services, JobRun run, Callback on_end)
    : services_(services), run_(std::move(run)), on_end_(std::move(on_end)), next_(loop) {
    then([this] { begin(); });
}

void RunDriver::then(Callback phase) {
    next_.set({}, [this, phase = std::move(phase)] {
        try {
            phase();
        } catch (const std::exception& failure) {
            fail({failure.what()});
        }
    });
}

void RunDriver::begin() {
    std::string request;
    commit([&] { request = run_.begin(); });
    token_ = forge_token_for(services_, run_.job());
    spool_.emplace(services_.places, run_.connector());
    if (run_.connector().streams) {
        return then([this] { store(); });  // Its items were stored as they came.
    }
    const auto on_end = [this](const StepResult& result) {
        report()->warning = result.warning;
        if (result.failure) {
            return fail(*result.failure);
        }
        then([this] { poll(); });
    };
    start(run_.connector().source.value(), std::move(request),
          {[this](Json line) { spool_->add(std::move(line)); }, on_end});
}

/// A poll that fails is only a warning, since new items need not wait for it.
void RunDriver::poll() {
    if (run_.is_dry()) {
        return store();
    }
    const auto on_end = [this](const PollResult& result) {
        report()->tasks.resize(report()->created);
        report()->continued = result.continued;
        pause_ = result.failure.value_or(StepFailure{}).retry_after;
        if (result.failure || result.warning) {
            report()->warning = result.failure ? result.failure->why : result.warning;
        }
        then([this] { store(); });
    };
    polls_
        .emplace(
            services_, run_.poller(is_first_to_answer(services_.catalog, run_.job())),
            [this](const Callback& work) { commit(work); }, on_end)
        .start();
}

void RunDriver::store() {
    const NextUpdate next = [this] { return spool_->next(); };
    if (run_.is_dry()) {
        run_.preview(next, spool_->complete());
        return end(RunOutcome::dry_run);
    }
    bool stored_all = false;
    commit([&] { stored_all = run_.store_batch(next, spool_->complete()); });
    if (!stored_all) {
        return then([this] { store(); });
    }
    then([this] { take(); });
}

void RunDriver::take() {
    if (!run_.can_take_more(services_.catalog.job(run_.job().name).get())) {
        commit([&] {
            bind_to_host(services_.ledger.store(), token_);
            run_.succeed(spool_->cursor(), pause_);
        });
        return end(RunOutcome::ran);
    }
    std::optional<Item> to_claim;
    commit([&] { to_claim = run_.take_batch(); });
    if (to_claim) {
        return claim(*to_claim);
    }
    then([this] { take(); });
}

void RunDriver::claim(const Item& item) {
    const auto lost = std::make_shared<bool>(false);
    const auto on_end = [this, item, lost](const StepResult& result) {
        then([this, item, lost, result] {
            commit([&] { run_.end_claim(item, result.failure, *lost); });
            then([this] { take(); });
        });
    };
    start(run_.connector().claim.value(), run_.claim_request(item),
          {[lost](const Json&) { *lost = true; }, on_end});
}

void RunDriver::start(const Step& step, std::string input, StepHandlers handlers) {
    const std::string& name = run_.job().name;
    step_.reset();
    step_ = services_.start_step({run_.connector(), step, std::move(input), name, "job." + name,
                                  token_.variables(), run_.is_dry()},
                                 std::move(handlers));
}

/// A task counts as created only once it is stored.
void RunDriver::commit(const Callback& work) {
    if (run_.is_dry()) {
        return work();
    }
    report()->tasks.resize(report()->created);  // Without those of a transaction that failed.
    services_.transaction(work);
    report()->created = std::ssize(report()->tasks);
}

void RunDriver::fail(const StepFailure& failure) {
    report()->error = failure.why;
    report()->tasks.resize(report()->created);
    try {
        if (!run_.is_dry()) {
            commit([&] { run_.fail(failure); });
        }
    } catch (const std::exception& unstored) {
        services_.log(fmt::format("job {}: {}", run_.job().name, unstored.what()));
    }
    end(RunOutcome::failed);
}

void RunDriver::end(RunOutcome outcome) {
    report()->outcome = outcome;
    const Callback on_end = on_end_;
    on_end();
}

}  // namespace pastor
