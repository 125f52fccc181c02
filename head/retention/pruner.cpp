#include "head/retention/pruner.hpp"

#include "head/log/log.hpp"

namespace pastor {

Pruner::Pruner(Loop& loop, Ledger& ledger, fs::path event_file,
               std::function<void(const Callback&)> transaction)
    : ledger_(ledger),
      event_file_(std::move(event_file)),
      transaction_(std::move(transaction)),
      next_step_(loop),
      next_retention_(loop) {}

std::shared_ptr<const Pruner::Run> Pruner::start(std::optional<PruneRules> rules) {
    next_step_.set({}, [this] { take_step(); });
    return runs_.emplace_back(std::make_shared<Run>(Run{std::move(rules)}));
}

void Pruner::follow_retention() {
    const Retention& retention = ledger_.config().retention;
    if (!retention.tasks && !retention.events && !retention.audit) {
        next_retention_.cancel();
        return;
    }
    if (std::all_of(runs_.begin(), runs_.end(),
                    [](const auto& run) { return run->rules.has_value(); })) {
        start(std::nullopt);
    }
    Seconds interval = std::chrono::hours(1);
    for (const auto& age : {retention.tasks, retention.events, retention.audit}) {
        interval = std::min(interval, age.value_or(interval));
    }
    next_retention_.set(interval, [this] { follow_retention(); });
}

void Pruner::take_step() {
    const std::shared_ptr<Run> run = runs_.front();
    try {
        run->ended = !advance(*run);
    } catch (const std::exception& failure) {
        log_line(fmt::format("pruning stopped: {}", failure.what()));
        run->failure = failure.what();
        run->ended = true;
    }
    if (run->ended) {
        runs_.pop_front();
        eraser_.reset();
        std::sort(run->pruned.begin(), run->pruned.end());
        log_failure([this] { transaction_([] {}); });
    }
    if (!runs_.empty()) {
        next_step_.set({}, [this] { take_step(); });
    }
}

bool Pruner::advance(Run& run) {
    Store& store = ledger_.store();
    if (!eraser_) {
        if (prune_database(run)) {
            return true;
        }
        store.erase_log();
        if (store.meta(kEventFileIsStale) != "1") {
            return false;
        }
        eraser_.emplace(event_file_);
    }
    if (eraser_->erase_some(store)) {
        return true;
    }
    transaction_([&] { store.set_meta(kEventFileIsStale, ""); });
    return false;
}

bool Pruner::prune_database(Run& run) {
    bool more = false;
    std::vector<TaskId> pruned;
    transaction_([&] {
        const PruneRules rules = run.rules ? *run.rules : retention_rules(ledger_);
        more = prune_batch(ledger_, rules, pruned);
        if (!rules.states.empty()) {
            run.unsent = ledger_.job_store().prune_entries();
        }
    });
    run.pruned.insert(run.pruned.end(), pruned.begin(), pruned.end());
    return more;
}

}  // namespace pastor
