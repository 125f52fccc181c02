#include "tests/simulation/outbox_history.hpp"

#include <random>

#include "core/base/json.hpp"
#include "core/tasks/input.hpp"
#include "head/events/log.hpp"
#include "head/outbox/replies.hpp"
#include "head/outbox/sender.hpp"
#include "head/state/items.hpp"
#include "head/state/outbox.hpp"
#include "tests/simulation/configs.hpp"
#include "tests/simulation/empty_store.hpp"
#include "tests/simulation/recipients.hpp"
#include "tests/simulation/witness.hpp"

namespace pastor::simulation {
namespace {

constexpr int kOutboxSteps = 50;
constexpr int kMostItems = 3;
constexpr int kMostCalmPolls = 200;

/// "feed" has a hook and a finish step. Paperclip's tasks get a comment and are handed back.
const JobCatalog& outbox_catalog(const Board& board) {
    static const JobCatalog catalog = [&] {
        const auto job_of = [](const std::string& connector) {
            return FileText{"every = '1h'\n[dispatch]\nprompt = 'true'\n[connector]\n" + connector};
        };
        const std::string paperclip =
            "use = 'paperclip'\napi_url = 'http://p.test'\ncompany = 'c'\n";
        JobCatalog made({});
        made.load({{{"auto", job_of(paperclip + "comment = 'auto'")},
                    {"feed", job_of("use = 'feed'")},
                    {"review", job_of(paperclip + "comment = 'review'")}},
                   {{"feed",
                     {"id = 'feed'\nversion = '1.0.0'\nconnector.command = ['list']\n"
                      "finish.command = ['finish']\n"
                      "events = [{ on = ['task.queued', 'task.failed'], command = ['hook'] }]"}}}},
                  board);
        throw_first_error(made.problems());
        return made;
    }();
    return catalog;
}

/// Not a `std::exception`, so that the head cannot handle its own death.
struct Crash {};

class OutboxHistory {
public:
    OutboxHistory(std::uint64_t seed, Tally& faults) : random_(seed), faults_(faults) {
        start_head();
    }

    void run() {
        for (int count = 0; count < kOutboxSteps; ++count) {
            try {
                step();
            } catch (const Crash&) {
                start_head();
            } catch (const Error& failure) {
                if (failure.code() != "store_error") {
                    throw;
                }
            }
            require(broken_.empty(), broken_);
        }
        calm_down();
        require(broken_.empty(), broken_);
        recipients_.check_end();
        require(ledger_->job_store().entries(false, 1).empty(), "the outbox never emptied");
    }

private:
    std::size_t below(std::size_t bound) { return random_() % bound; }
    bool strikes(const char* fault, std::size_t odds) {
        return is_stormy_ && below(odds) == 0 && ++faults_[fault] > 0;
    }

    void start_head() {
        // The steps that a dead head left may still have got through.
        for (const Recipients::Step* left : recipients_.running) {
            if (strikes("outbox: steps that arrived after their head died", 2)) {
                recipients_.accept(left->debt);
            }
        }
        sender_.reset();
        ledger_.emplace(store_, now_);
        record_events(*ledger_);
        ledger_->set_config(configs()[0]);
        services_.emplace(JobServices{{},
                                      saved_files_,
                                      *ledger_,
                                      [this](const auto& work) { transaction(work); },
                                      [this](const StepRequest& request, StepHandlers handlers) {
                                          return start_step(request, std::move(handlers));
                                      },
                                      outbox_catalog(ledger_->board()),
                                      [](std::string_view) {}});
        fill_outbox_from(*ledger_, services_->catalog);
        sender_.emplace(*services_, [this] { woken_ = true; });
        woken_ = true;
    }

    std::unique_ptr<RunningStep> start_step(const StepRequest& request, StepHandlers handlers) {
        if (strikes("outbox: steps that could not start", 12)) {
            throw Error("runtime_error", "it cannot be run");
        }
        try {
            return recipients_.start(request, std::move(handlers));
        } catch (const Error& promise) {
            broken_ = promise.what();  // The sender takes any error for the step's own.
            throw;
        }
    }

    void transaction(
        const std::function<void()>& work, const std::function<void()>& on_commit = [] {}) {
        const Effects effects = ledger_->transaction(now_, [&] {
            work();
            if (strikes("outbox: crashes before a commit", 20)) {
                throw Crash{};
            }
            if (strikes("outbox: commits that failed", 12)) {
                throw Error("store_error", "the disk is full");
            }
        });
        on_commit();
        for (const OutboxEntry& entry : ledger_->job_store().stuck_entries(kOutboxSteps)) {
            if (entry.kind == OutboxKind::hook) {
                recipients_.on_hook_failed();
            }
        }
        if (strikes("outbox: crashes after a commit", 20)) {
            throw Crash{};
        }
        woken_ = woken_ || effects.outbox_changed;
    }

    void take() {
        const JobCatalog& catalog = services_->catalog;
        const auto job = catalog.job(std::array{"auto", "feed", "review"}[below(3)]);
        const TaskId id = store_.last_task_id() + 1;
        const Item item{std::to_string(id), json_line({{"task", id}}), {}};
        transaction([&] { take_item(*ledger_, *job, catalog.connector(job->connector), item); },
                    [&] {
                        recipients_.owe({"task.queued", id});
                    });
    }

    void end_task() {
        const Task task = ledger_->task(*ledger_->board().live.ids().begin());
        transaction([&] { ledger_->apply(task.id, input::Finish{EndState::failed}); },
                    [&] {
                        recipients_.owe({"task.failed", task.id});
                        if (task.job == "feed") {
                            return recipients_.owe({"finish", task.id});
                        }
                        recipients_.owe({"comment", task.id}, task.job == "review");
                        recipients_.owe({"hand-back", task.id});
                    });
    }

    /// The head polls only when it is woken or its alarm rings, so a lost wake-up loses an entry.
    bool poll() {
        if (!std::exchange(woken_, false) && alarm_.value_or(Time::max()) > now_) {
            return false;
        }
        alarm_ = sender_->poll(now_);
        return true;
    }

    bool end_step() {
        auto& running = recipients_.running;
        if (running.empty()) {
            return false;
        }
        const auto* ended = *std::next(running.begin(), static_cast<int>(below(running.size())));
        bool failed = strikes("outbox: steps that failed before they arrived", 5);
        if (!failed) {
            recipients_.accept(ended->debt);
            failed = strikes("outbox: steps that failed after they arrived", 5);
        }
        const auto on_end = ended->handlers.on_end;
        on_end({failed ? std::optional(StepFailure{"it is down"}) : std::nullopt});
        return true;
    }

    /// A person sends or drops the oldest entry that waits for one.
    bool review() {
        const auto stuck = ledger_->job_store().stuck_entries(1);
        if (stuck.empty()) {
            return false;
        }
        const OutboxEntry& entry = stuck[0];
        const Debt debt{name_of(entry.kind), entry.task.value()};
        if (entry.kind == OutboxKind::comment && strikes("outbox: comments dropped", 3)) {
            transaction([&] { outbox::drop(*ledger_, entry.id); },
                        [&] { recipients_.on_dropped(debt); });
        } else {
            transaction([&] { outbox::send_now(*ledger_, entry.id); },
                        [&] { recipients_.on_released(debt); });
        }
        return true;
    }

    void step() {
        const std::size_t choice = below(10);
        if (choice == 0 && store_.last_task_id() < kMostItems) {
            take();
        } else if (choice <= 1 && !ledger_->board().live.ids().empty()) {
            end_task();
        } else if (choice == 2) {
            review();
        } else if (choice == 3) {
            now_ += Seconds(below(30));
        } else if (choice <= 6) {
            end_step();
        } else {
            poll();
        }
    }

    void calm_down() {
        is_stormy_ = false;
        for (int count = 0; count < kMostCalmPolls; ++count) {
            if (poll() || end_step()) {
                continue;
            }
            if (alarm_) {
                now_ = *alarm_;
            } else if (!review()) {
                return;
            }
        }
    }

    std::mt19937_64 random_;
    Tally& faults_;
    bool is_stormy_ = true;
    Time now_{std::chrono::days(20'000)};
    Store& store_ = empty_store();
    Recipients recipients_;
    std::optional<Ledger> ledger_;
    SavedFiles saved_files_;
    std::optional<JobServices> services_;
    std::optional<OutboxSender> sender_;
    bool woken_ = false;
    std::optional<Time> alarm_;
    std::string broken_;
};

}  // namespace

void play_outbox(std::uint64_t seed, Tally& faults) { OutboxHistory(seed, faults).run(); }

}  // namespace pastor::simulation
