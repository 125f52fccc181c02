#pragma once

#include "core/api/wire.hpp"
#include "core/tasks/task.hpp"

namespace pastor::api {

struct PoolRow {
    std::string name = {};
    std::string driver = {};
    int machines = 0;
    int max = 0;
    int warm = 0;
    std::optional<std::string> error = {};
};
PASTOR_JSON(PoolRow);

/// One machine of a pool.
struct LeaseRow {
    std::string name = {};
    std::string pool = {};
    std::string driver = {};
    std::string state = {};
    std::optional<TaskId> task = {};
    Timestamp created_at = {};
    Seconds age_secs = {};
    std::optional<std::string> error = {};
};
PASTOR_JSON(LeaseRow);

struct PoolListing {
    std::vector<PoolRow> pools = {};
    std::vector<LeaseRow> machines = {};
};
PASTOR_JSON(PoolListing);

struct PoolList {
    static constexpr const char* kName = "pool.list";
    using Reply = PoolListing;
};

struct PoolDestroy {
    static constexpr const char* kName = "pool.destroy";
    static constexpr std::array kRequired{"name"};
    using Reply = LeaseRow;
    std::string name = {};
    /// Drops the record of a machine that its driver cannot destroy.
    bool forget = false;
};
PASTOR_JSON(PoolDestroy);

}  // namespace pastor::api
