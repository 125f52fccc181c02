#pragma once

#include "core/jobs/job.hpp"

namespace pastor {

/// Where a task's item came from, as the job stood then, so that replies go to the same place.
struct ItemOrigin {
    std::string connector;
    /// The job's `[connector]` table, as JSON.
    std::string config;
    Commenting comment = Commenting::off;
    /// Why the item counts as a stranger's that no writer asked for; nothing if it does not.
    std::optional<std::string> stranger;
};
PASTOR_JSON(ItemOrigin);

/// The `api_url` of a `[connector]` table that is given as JSON.
std::optional<std::string> api_url_in(const std::string& config);

}  // namespace pastor
