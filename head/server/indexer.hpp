#pragma once

#include "core/base/loop.hpp"
#include "core/store/search_store.hpp"
#include "head/log/log.hpp"

namespace pastor {

/// Brings the search index up to date in the background, so that a search has little left to do.
class Indexer {
public:
    Indexer(Loop& loop, Store& store, std::function<void(const Callback&)> transaction)
        : index_(store), transaction_(std::move(transaction)), next_(loop) {}

    /// After any transaction.
    void wake() {
        is_head_busy_ = true;
        if (!next_.pending() && index_.is_behind()) {
            next_.set(kAfterChange, [this] { take_step(); });
        }
    }

private:
    /// A short task is over by then, and is indexed only once.
    static constexpr Seconds kAfterChange{5};
    static constexpr int kIndexedAtOnce = 200;
    /// While the head has other work, which has to wait for each step.
    static constexpr int kIndexedBetweenOthers = 10;

    void take_step() {
        try {
            const int count = is_head_busy_ ? kIndexedBetweenOthers : kIndexedAtOnce;
            transaction_([&] { index_.catch_up(count); });
            is_head_busy_ = false;
            if (index_.is_behind()) {
                next_.set(std::chrono::milliseconds(5), [this] { take_step(); });
            }
        } catch (const std::exception& failure) {
            log_line(std::string("indexing stopped: ") + failure.what());
        }
    }

    SearchStore index_;
    std::function<void(const Callback&)> transaction_;
    Timer next_;
    bool is_head_busy_ = false;
};

}  // namespace pastor
