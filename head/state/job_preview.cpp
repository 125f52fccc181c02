#include "head/state/job_run.hpp"

namespace pastor {

void JobRun::preview(const NextUpdate& next, bool complete) {
    JobStore& store = ledger_.job_store();
    // Only the items that can still get a place are kept whole.
    std::multimap<std::int64_t, Item> candidates;
    const auto consider = [&](Item item) {
        if (admits(item)) {
            report_->prompts.pop_back();
            candidates.emplace(item.facts.rank, std::move(item));
        }
        if (std::ssize(candidates) > room_) {
            candidates.erase(std::prev(candidates.end()));
            ++report_->deferred;
        }
    };
    while (auto update = next()) {
        auto* item = std::get_if<Item>(&*update);
        const bool is_new =
            named_.insert(item != nullptr ? item->key : std::get<Withdrawal>(*update).key).second;
        if (!is_new || item == nullptr) {
            continue;
        }
        auto known = store.item_state(job_->name, item->key);
        if (looks_further_back_ && known == ItemState::left) {
            known.reset();
        }
        const ItemState state =
            known.value_or(item->facts.older ? ItemState::left : ItemState::waiting);
        report_->count(state);
        if (state == ItemState::waiting) {
            consider(std::move(*item));
        }
    }
    for (const auto& key : store.waiting_keys(job_->name)) {
        if (!named_.contains(key) && !complete) {
            consider(store.item(job_->name, key).value());
        }
    }
    for (const auto& [rank, item] : candidates) {
        admits(item);
    }
    report_->created = std::ssize(report_->prompts);
}

}  // namespace pastor
