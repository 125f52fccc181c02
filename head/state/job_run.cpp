#include "head/state/job_run.hpp"

#include "core/base/json.hpp"
#include "head/state/items.hpp"

namespace pastor {
namespace {

constexpr int kItemsInBatch = 100;

/// To the millisecond, so that two runs by hand are two items of the clock.
std::string exact_time(Time time) {
    return replace_all(format_time(time), "Z",
                       fmt::format(".{:03}Z", time.time_since_epoch().count() % 1000));
}

}  // namespace

std::string source_request(Ledger& ledger, const Job& job, const Connector& connector,
                           const JobState& state, const std::string& slot) {
    Json request{{"config", parse_json(job.connector_config)},
                 {"cursor", state.cursor},
                 {"since", format_time(state.since.value())}};
    if (connector.built_in()) {
        request.update({{"job", job.name},
                        {"slot", slot},
                        {"backfill_secs", job.backfill},
                        {"relist", state.relist},
                        {"with_comments", job.uses_comments()},
                        {"waiting", ledger.job_store().waiting_keys(job.name)},
                        {"vet_authors", connector.config.contains("authors") &&
                                            needs_vetting(ledger.board(), job, connector)}});
    }
    return json_line(request);
}

void store_update(JobStore& store, const ItemUpdate& update, RunReport& report) {
    if (const auto* item = std::get_if<Item>(&update)) {
        report.count(store.offer(report.job, *item));
    } else {
        store.withdraw(report.job, std::get<Withdrawal>(update).key);
    }
}

void record_job_failure(Ledger& ledger, const std::string& job, JobState state,
                        const std::string& why) {
    state.error = why;
    state.last_result = "failed: " + why;
    ledger.job_store().save(job, state);
    ledger.record_job(EventType::job_failed, job, {{"error", why}});
}

JobRun::JobRun(Ledger& ledger, std::shared_ptr<const Job> job, Connector connector,
               RunPurpose purpose, Time started)
    : ledger_(ledger),
      job_(std::move(job)),
      connector_(std::move(connector)),
      purpose_(purpose),
      started_(started),
      report_(std::make_shared<RunReport>(RunReport{job_->name})),
      room_(job_->max_tasks_per_run) {}

std::string JobRun::begin() {
    JobStore& store = ledger_.job_store();
    JobState state = store.state(job_->name);
    follow_schedule(*job_, state, started_);
    looks_further_back_ = follow_query(*job_, state, started_);
    relisting_ = state.relist;
    if (!is_dry()) {
        store.save(job_->name, state);
        if (looks_further_back_) {
            store.forget_left(job_->name);
        }
        expire_copies(ledger_, job_->name);
    }
    return source_request(ledger_, *job_, connector_, state,
                          purpose_ == RunPurpose::scheduled ? format_time(next_slot(*job_, state))
                                                            : exact_time(started_));
}

Poller JobRun::poller(bool may_start) {
    Poller poller{job_, is_thorough_};
    if (hears_mentions(ledger_.board(), *job_, connector_)) {
        poller.listing =
            source_request(ledger_, *job_, connector_, ledger_.job_store().state(job_->name), "");
        if (may_start) {
            poller.start = [this](const Item& item, const Mention& mention) {
                return take_mentioned(item, mention);
            };
        }
    }
    return poller;
}

std::optional<TaskId> JobRun::take_mentioned(const Item& item, const Mention& mention) {
    if (room_ == 0) {
        return std::nullopt;
    }
    try {
        const TaskId id = take_mentioned_item(ledger_, *job_, connector_, item, mention);
        --room_;
        return report_->tasks.emplace_back(id);
    } catch (const Error& objection) {
        report_->hold(item, objection.what());
        throw;
    }
}

bool JobRun::store_batch(const NextUpdate& next, bool complete) {
    JobStore& store = ledger_.job_store();
    for (int count = 0; count < kItemsInBatch; ++count) {
        const auto update = next();
        if (!update) {
            if (complete) {
                store.withdraw_all_but(job_->name, named_);
            }
            waiting_ = store.waiting_keys(job_->name);
            std::reverse(waiting_.begin(), waiting_.end());
            return true;
        }
        store_update(store, *update, *report_);
        if (const auto* item = std::get_if<Item>(&*update)) {
            named_.insert(item->key);
        }
    }
    return false;
}

bool JobRun::can_take_more(const Job* current) const {
    return !waiting_.empty() && room_ > 0 && current != nullptr && current->text == job_->text;
}

std::optional<Item> JobRun::take_batch() {
    for (int count = 0; count < kItemsInBatch && !waiting_.empty() && room_ > 0; ++count) {
        auto item = ledger_.job_store().item(job_->name, waiting_.back());
        waiting_.pop_back();
        if (!item || !admits(*item)) {
            continue;
        }
        if (connector_.claim) {
            return item;
        }
        take(*item);
    }
    return std::nullopt;
}

/// Whether the item can become a task now. If not, it is held with the reason.
bool JobRun::admits(const Item& item) {
    const Board& board = ledger_.board();
    try {
        const TaskId id = ledger_.store().last_task_id() + std::ssize(report_->prompts) + 1;
        const auto submission = submission_for(board, *job_, connector_, item, id);
        if (job_->each_machine &&
            matching_machines(board, actions::draft(board, submission)).empty()) {
            throw Error("unknown_machine", "no machine of the flock matches");
        }
        if (is_dry()) {
            report_->prompts.push_back({item.key, clip(submission.title, 200), submission.prompt});
        }
        return true;
    } catch (const Error& objection) {
        hold(item, objection.what());
        return false;
    }
}

void JobRun::hold(const Item& item, const std::string& reason) {
    report_->hold(item, reason);
    if (!is_dry()) {
        ledger_.job_store().set_item_state(job_->name, item.key, ItemState::waiting, reason);
    }
}

void JobRun::take(const Item& item) {
    const FanOut made = take_item(ledger_, *job_, connector_, item);
    for (TaskId id = made.first; id <= made.last; ++id) {
        report_->tasks.push_back(id);
    }
    if (job_->each_machine) {
        report_->fan_outs.push_back(made.first);
    }
    --room_;
}

std::string JobRun::claim_request(const Item& item) const {
    return json_line({{"config", parse_json(job_->connector_config)},
                      {"item", parse_json(item.fields)},
                      {"owner", ledger_.store().meta("head_id").value() + "/" + job_->name}});
}

void JobRun::end_claim(const Item& item, const std::optional<StepFailure>& failure, bool lost) {
    if (failure) {
        hold(item, "it could not be claimed: " + failure->why);
    } else if (lost) {
        ledger_.job_store().withdraw(job_->name, item.key);
    } else {
        take(item);
    }
}

void JobRun::succeed(const std::optional<std::string>& cursor, Seconds pause) {
    report_->deferred = std::ssize(waiting_);
    JobState state = ledger_.job_store().state(job_->name);
    const auto stream_error = connector_.streams ? state.error : std::nullopt;
    note_success(state, started_);
    if (pause > Seconds(0)) {
        note_pause(state, ledger_.now(), pause);
    }
    state.error = connector_.built_in() ? report_->warning : stream_error;
    state.last_run_at = started_;
    state.last_result = report_->result();
    // The protocol promises an external connector that it is asked again for what was deferred.
    if (!connector_.streams && (connector_.built_in() || report_->deferred == 0)) {
        state.cursor = cursor ? cursor : state.cursor;
        state.relist = state.relist && !relisting_;
        state.since = started_;
    }
    ledger_.job_store().save(job_->name, state);
}

void JobRun::fail(const StepFailure& failure) {
    JobState state = ledger_.job_store().state(job_->name);
    note_failure(state, ledger_.now(), failure.retry_after);
    state.last_run_at = started_;
    record_job_failure(ledger_, job_->name, std::move(state), failure.why);
}

}  // namespace pastor
