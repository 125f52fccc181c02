#pragma once

#include "core/base/loop.hpp"
#include "head/events/file.hpp"
#include "head/retention/batch.hpp"

namespace pastor {

/// Carries out `task prune` and `[retention]`, in steps so short that the head serves on between
/// them. One run follows another.
class Pruner {
public:
    struct Run {
        /// Nothing for `[retention]`, which is looked up again for each batch.
        std::optional<PruneRules> rules = {};
        std::vector<TaskId> pruned = {};
        /// The outbox entries of pruned tasks that have yet to be sent.
        std::int64_t unsent = 0;
        bool ended = false;
        std::optional<std::string> failure = {};
    };

    Pruner(Loop& loop, Ledger& ledger, fs::path event_file,
           std::function<void(const Callback&)> transaction);

    /// A transaction follows the end of the run.
    std::shared_ptr<const Run> start(std::optional<PruneRules> rules);

    /// Prunes what the config's `[retention]` names, now and then every hour.
    void follow_retention();

private:
    void take_step();
    /// These return whether there is more to do.
    bool advance(Run& run);
    bool prune_database(Run& run);

    Ledger& ledger_;
    fs::path event_file_;
    std::function<void(const Callback&)> transaction_;
    std::deque<std::shared_ptr<Run>> runs_;
    /// There once the first run is through with the database.
    std::optional<EventFileEraser> eraser_;
    Timer next_step_;
    Timer next_retention_;
};

}  // namespace pastor
