#include "head/jobs/job_run.hpp"

#include "core/base/json.hpp"
#include "head/jobs/intake.hpp"
#include "head/log/log.hpp"

namespace pastor {
namespace {

constexpr int kItemsInTurn = 100;

/// To the millisecond, so that two runs by hand are two items of the clock.
std::string exact_time(Time time) {
    return replace_all(format_time(time), "Z",
                       fmt::format(".{:03}Z", time.time_since_epoch().count() % 1000));
}

}  // namespace

void store_finding(JobStore& store, const Findings::Finding& finding, RunReport& report) {
    if (const auto* item = std::get_if<Item>(&finding)) {
        report.count(store.offer(report.job, *item));
    } else {
        store.withdraw(report.job, std::get<Findings::Withdrawal>(finding).key);
    }
}

void record_failure(Ledger& ledger, const std::string& job, JobState& state,
                    const std::string& why) {
    state.error = why;
    state.last_result = "failed: " + why;
    ledger.job_store().save(job, state);
    ledger.record_job(EventType::job_failed, job, {{"error", why}});
}

JobRun::JobRun(JobServices& shop, std::shared_ptr<const Job> job, Purpose purpose, Callback ended)
    : shop_(shop),
      job_(std::move(job)),
      connector_(shop.book.connector(job_->connector)),
      purpose_(purpose),
      ended_(std::move(ended)),
      report_(std::make_shared<RunReport>(RunReport{job_->name})),
      started_(current_time()),
      room_(job_->max_tasks_per_run),
      next_(shop.loop) {
    next(&JobRun::ask);
}

void JobRun::next(Phase phase) {
    next_.set({}, [this, phase] {
        try {
            (this->*phase)();
        } catch (const std::exception& failure) {
            fail({failure.what()});
        }
    });
}

StepRun::Setting JobRun::setting() const {
    return {shop_.places, job_->name,        "job." + job_->name, purpose_ == Purpose::dry_run,
            false,        token_.variables()};
}

void JobRun::ask() {
    JobStore& store = shop_.ledger.job_store();
    JobState state = store.state(job_->name);
    follow_schedule(*job_, state, started_);
    looks_further_back_ = follow_question(*job_, state, started_);
    if (purpose_ != Purpose::dry_run) {
        shop_.transaction([&] {
            store.save(job_->name, state);
            if (looks_further_back_) {
                store.forget_left(job_->name);
            }
            expire_copies(shop_.ledger, job_->name);
        });
    }
    const std::string question =
        question_for(shop_, *job_, state,
                     purpose_ == Purpose::scheduled ? format_time(next_slot(*job_, state))
                                                    : exact_time(started_));
    relisting_ = state.relist;
    token_ = forge_token_for(shop_, connector_, {{"config", parse_json(job_->connector_config)}});
    findings_.emplace(shop_.places, connector_);
    const Phase then = purpose_ == Purpose::dry_run ? &JobRun::rehearse : &JobRun::store_findings;
    if (connector_.streams) {
        return next(then);  // Its items were stored as they came.
    }
    step_.emplace(shop_.loop, connector_, connector_.source.value(), setting(), question,
                  StepRun::Handlers{[this](Json line) { findings_->add(std::move(line)); },
                                    [this, then](const auto& failure) {
                                        report_->warning = step_->complaint();
                                        failure ? fail(*failure) : next(then);
                                    }});
}

void JobRun::store_findings() {
    JobStore& store = shop_.ledger.job_store();
    std::optional<Findings::Finding> finding;
    shop_.transaction([&] {
        for (int count = 0; count < kItemsInTurn && (finding = findings_->next()); ++count) {
            store_finding(store, *finding, *report_);
            if (const auto* item = std::get_if<Item>(&*finding)) {
                met_.insert(item->key);
            }
        }
        if (!finding && findings_->complete()) {
            store.withdraw_all_but(job_->name, met_);
        }
    });
    if (finding) {
        return next(&JobRun::store_findings);
    }
    waiting_ = store.waiting_keys(job_->name);
    std::reverse(waiting_.begin(), waiting_.end());
    next(&JobRun::take_waiting);
}

/// Whether the item can become a task now. If not, it is held with the reason.
bool JobRun::admits(const Item& item) {
    Ledger& ledger = shop_.ledger;
    try {
        const auto submission =
            submission_for(ledger.board(), *job_, connector_, item,
                           ledger.store().last_task_id() + std::ssize(report_->prompts) + 1);
        if (job_->each_machine &&
            matching_machines(ledger.board(), actions::draft(ledger.board(), submission)).empty()) {
            throw Error("unknown_machine", "no machine of the flock matches");
        }
        if (purpose_ == Purpose::dry_run) {
            report_->prompts.push_back({item.key, clip(submission.title, 200), submission.prompt});
        }
        return true;
    } catch (const Error& objection) {
        report_->hold(item, objection.what());
        if (purpose_ != Purpose::dry_run) {
            ledger.job_store().set_item_state(job_->name, item.key, ItemState::waiting,
                                              objection.what());
        }
        return false;
    }
}

void JobRun::take(const Item& item) {
    const FanOut made = take_item(shop_.ledger, *job_, connector_, item);
    for (TaskId id = made.first; id <= made.last; ++id) {
        report_->tasks.push_back(id);
    }
    if (job_->each_machine) {
        report_->fan_outs.push_back(made.first);
    }
    --room_;
}

void JobRun::take_waiting() {
    // A job that was edited, disabled or removed meanwhile takes no more under its old terms.
    const auto current = shop_.book.job(job_->name);
    if (waiting_.empty() || room_ == 0 || !current || current->text != job_->text) {
        return succeed();
    }
    std::optional<Item> to_claim;
    shop_.transaction([&] {
        for (int count = 0; count < kItemsInTurn && !waiting_.empty() && room_ > 0 && !to_claim;
             ++count) {
            auto item = shop_.ledger.job_store().item(job_->name, waiting_.back());
            waiting_.pop_back();
            if (item && admits(*item)) {
                connector_.claim ? void(to_claim = std::move(item)) : take(*item);
            }
        }
    });
    report_->created = std::ssize(report_->tasks);
    to_claim ? claim(*to_claim) : next(&JobRun::take_waiting);
}

/// The item stays waiting until its task exists, and a connector recognises its own claim. So a
/// crash between the two loses nothing.
void JobRun::claim(const Item& item) {
    const Json input{{"config", parse_json(job_->connector_config)},
                     {"item", parse_json(item.fields)},
                     {"owner", shop_.ledger.store().meta("head_id").value() + "/" + job_->name}};
    const auto lost = std::make_shared<bool>(false);
    const auto settle = [this, item, lost](const std::optional<StepRun::Failure>& failure) {
        try {
            shop_.transaction([&] {
                JobStore& store = shop_.ledger.job_store();
                if (failure) {
                    report_->hold(item, "it could not be claimed: " + failure->why);
                    store.set_item_state(job_->name, item.key, ItemState::waiting,
                                         "it could not be claimed: " + failure->why);
                } else {
                    *lost ? store.withdraw(job_->name, item.key) : take(item);
                }
            });
            report_->created = std::ssize(report_->tasks);
            next(&JobRun::take_waiting);
        } catch (const std::exception& unstored) {
            fail({unstored.what()});
        }
    };
    step_.emplace(shop_.loop, connector_, connector_.claim.value(), setting(), json_line(input),
                  StepRun::Handlers{[lost](const Json&) { *lost = true; }, settle});
}

void JobRun::succeed() {
    JobStore& store = shop_.ledger.job_store();
    report_->deferred = std::ssize(waiting_);
    shop_.transaction([&] {
        JobState state = store.state(job_->name);
        const auto stream_error = connector_.streams ? state.error : std::nullopt;
        note_success(state, started_);
        state.error = connector_.built_in() ? report_->warning : stream_error;
        bind_to_host(shop_.ledger.store(), token_);
        state.last_run_at = started_;
        state.last_result = report_->result();
        // The protocol promises an external connector that it is asked again for what was deferred.
        if (!connector_.streams && (connector_.built_in() || report_->deferred == 0)) {
            state.cursor = findings_->cursor() ? findings_->cursor() : state.cursor;
            state.relist = state.relist && !relisting_;
            state.since = started_;
        }
        store.save(job_->name, state);
    });
    report_->outcome = "ran";
    const Callback ended = ended_;
    ended();
}

void JobRun::fail(const StepRun::Failure& failure) {
    report_->error = failure.why;
    report_->outcome = "failed";
    report_->tasks.resize(report_->created);
    try {
        if (purpose_ != Purpose::dry_run) {
            shop_.transaction([&] {
                JobState state = shop_.ledger.job_store().state(job_->name);
                note_failure(state, shop_.ledger.now(), failure.pause);
                state.last_run_at = started_;
                record_failure(shop_.ledger, job_->name, state, failure.why);
            });
        }
    } catch (const std::exception& unstored) {
        log_line(fmt::format("job {}: {}", job_->name, unstored.what()));
    }
    const Callback ended = ended_;
    ended();
}

}  // namespace pastor
