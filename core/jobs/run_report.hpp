#pragma once

#include <memory>
#include <vector>

#include "core/api/wire.hpp"
#include "core/jobs/item.hpp"

namespace pastor {

enum class RunOutcome { running, ran, failed, dry_run, invalid, disabled, not_due };
constexpr auto names(RunOutcome) {
    return std::array{"running", "ran", "failed", "dry_run", "invalid", "disabled", "not_due"};
}

/// What one run of a job did, or would do. Its JSON is a row of `pastor tick`.
struct RunReport {
    struct Preview {
        std::string key;
        std::string title;
        std::string prompt;
    };

    std::string job;
    api::Name<RunOutcome> outcome = RunOutcome::running;
    std::int64_t items = 0;
    std::int64_t created = 0;
    std::int64_t skipped_seen = 0;
    std::int64_t deferred = 0;
    std::int64_t held = 0;
    /// Older items, which the job leaves alone.
    std::int64_t left = 0;
    std::optional<std::string> error = {};
    std::optional<std::string> warning = {};
    /// The first few of those that are held.
    std::vector<HeldItem> held_items = {};
    std::vector<std::int64_t> tasks = {};
    /// Those that a comment, failed CI or a conflict has given another round.
    std::vector<std::int64_t> continued = {};
    /// The first copy of each item that was fanned out.
    std::vector<std::int64_t> fan_outs = {};
    /// For a dry run.
    std::vector<Preview> prompts = {};

    /// One more item from the connector, which is now in this state.
    void count(ItemState state);
    void hold(const Item& item, const std::string& reason);

    /// "ok: 2 items, 1 tasks", and what else there is to know.
    std::string result() const;
};
PASTOR_JSON(RunReport);

using SharedReport = std::shared_ptr<RunReport>;

}  // namespace pastor
