#pragma once

#include <optional>

#include "core/base/json_fwd.hpp"
#include "core/base/names.hpp"
#include "core/base/text.hpp"
#include "core/base/time.hpp"

namespace pastor {

/// A repository on a forge, which is a server such as GitHub or Gitea.
struct ForgeRepo {
    /// Its web address, such as https://github.com/owner/name.
    std::string url;
    /// Its API, if the config names one.
    std::optional<std::string> api_url;

    /// The same however the address was spelt.
    std::string key() const;
    /// The address of its server, and its "owner/name". Throws if `url` has no such parts.
    std::pair<std::string, std::string> root_and_name() const;
};
PASTOR_JSON(ForgeRepo);

/// What can give the task of a pull request another round, besides a mention.
enum class Trigger { checks, reviews, conflicts };
constexpr auto names(Trigger) { return std::array{"checks", "reviews", "conflicts"}; }

struct FollowSettings {
    static constexpr int kMostRounds = 100;

    std::vector<Trigger> on = {};
    int rounds = 5;
    /// Comments that come within this of one another make one round.
    Seconds delay{60};

    static std::vector<Trigger> all_triggers() {
        return {Trigger::checks, Trigger::reviews, Trigger::conflicts};
    }
    bool operator==(const FollowSettings&) const = default;
};
PASTOR_JSON(FollowSettings);

/// What a person or a job has said about a pull request.
struct PullOptions {
    /// These two take the place of the agent's own.
    std::optional<std::string> title = {};
    std::optional<std::string> body = {};
    std::optional<std::string> base = {};
    bool ready = false;
    Strings labels = {};
    Strings reviewers = {};
    FollowSettings follow = {};
    /// The one to push to. With zero, one is opened.
    std::int64_t number = 0;

    bool operator==(const PullOptions&) const = default;
};
PASTOR_JSON(PullOptions);

enum class Delivery { branch, pr };
constexpr auto names(Delivery) { return std::array{"branch", "pr"}; }

/// Where the head is to push a task's change.
struct Destination {
    Delivery as = Delivery::pr;
    /// As in `ForgeRepo`.
    std::string url;
    std::optional<std::string> api_url;
    PullOptions pull = {};

    ForgeRepo repo() const { return {url, api_url}; }
    bool operator==(const Destination&) const = default;
};
PASTOR_JSON(Destination);

}  // namespace pastor
