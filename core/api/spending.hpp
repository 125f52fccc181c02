#pragma once

#include "core/api/wire.hpp"
#include "core/spending/usage.hpp"

namespace pastor::api {

/// What spending can be summed by, in the order of a table's columns.
inline constexpr std::array kUsageKeys{"day", "flock", "job", "agent", "model", "provider", "task"};

/// On the wire, the keys stand beside the figures.
struct UsageRow {
    Usage usage = {};
    /// Only those that were asked for. A task is a number, and the others are text or null.
    std::map<std::string, Json> keys = {};
};
PASTOR_JSON(UsageRow);

struct AccountRow {
    std::string name = {};
    // Of a provider.
    std::optional<std::string> api = {};
    std::optional<std::string> base_url = {};
    /// Where its key comes from.
    std::optional<std::string> key = {};
    std::optional<double> today_usd = {};
    std::optional<double> daily_budget = {};
    // While it is held.
    std::optional<std::string> held_for = {};
    std::optional<Timestamp> until = {};
    std::optional<std::string> why = {};
};
PASTOR_JSON(AccountRow);

struct ReleasedAccount {
    std::string name = {};
    bool was_held = false;
};
PASTOR_JSON(ReleasedAccount);

struct ProviderRow {
    std::string name = {};
    bool uses_keyring = false;
};
PASTOR_JSON(ProviderRow);

struct UsageReport {
    static constexpr const char* kName = "usage";
    static constexpr std::array kRequired{"by"};
    using Reply = std::vector<UsageRow>;
    /// Empty for the first five keys.
    Strings by = {};
    std::optional<Time> since = {};
    /// A date goes as it is, since days are the head's, which may be in another time zone.
    std::optional<std::string> since_day = {};
    /// Only so many rows, the costliest first.
    std::optional<int> costliest = {};
};
PASTOR_JSON(UsageReport);

/// What became of the pull requests of one group of tasks. On the wire, as a `UsageRow` is.
struct PullUsageRow {
    /// Of all of the group's tasks, also those that opened nothing.
    UsageRow spent = {};
    std::int64_t opened = 0;
    std::int64_t merged = 0;
    std::int64_t closed = 0;

    std::optional<double> cost_per_merged() const;
};
PASTOR_JSON(PullUsageRow);

/// With no `by`, it goes by job, agent and model.
struct PullUsageReport : UsageReport {
    static constexpr const char* kName = "usage.pulls";
    using Reply = std::vector<PullUsageRow>;
};

struct AccountList {
    static constexpr const char* kName = "account.list";
    using Reply = std::vector<AccountRow>;
};

struct AccountRelease {
    static constexpr const char* kName = "account.release";
    static constexpr std::array kRequired{"name"};
    using Reply = ReleasedAccount;
    std::string name = {};
};
PASTOR_JSON(AccountRelease);

struct ProviderDescribe {
    static constexpr const char* kName = "provider.describe";
    static constexpr std::array kRequired{"name"};
    using Reply = ProviderRow;
    std::string name = {};
};
PASTOR_JSON(ProviderDescribe);

/// Has the head read each provider's key anew.
struct KeysForget {
    static constexpr const char* kName = "keys.forget";
    using Reply = Nothing;
};

}  // namespace pastor::api
