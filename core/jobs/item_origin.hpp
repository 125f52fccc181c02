#pragma once

#include "core/tasks/destination.hpp"

namespace pastor {

enum class Commenting { off, review, automatic };
constexpr auto names(Commenting) { return std::array{"off", "review", "auto"}; }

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

/// What a writer's comment says to address pastor, unless the job names something else.
constexpr const char* kDefaultMention = "@pastor";

/// The built-in connectors whose items are on a forge.
constexpr const char* kIssuesConnector = "github-issues";
constexpr const char* kPullsConnector = "github-prs";
inline bool lists_a_forge(std::string_view connector) {
    return connector == kIssuesConnector || connector == kPullsConnector;
}
/// What pushes to any forge, and follows it. No job can use it as its connector.
constexpr const char* kForgeConnector = "forge";

/// The repo in the `[connector]` table of such a job, which is given as JSON.
ForgeRepo forge_repo_in(const std::string& config);

/// The `api_url` of a `[connector]` table that is given as JSON.
std::optional<std::string> api_url_in(const std::string& config);

}  // namespace pastor
