#pragma once

#include "core/api/wire.hpp"
#include "core/settings/settings.hpp"

namespace pastor::api {

struct MemberRow {
    std::string name = {};
    int share = 0;
    int max = 0;
    int live = 0;
};
PASTOR_JSON(MemberRow);

struct FlockRow {
    std::string name = {};
    bool is_default = false;
    bool read_fleet = false;
    Strings machines = {};
    std::vector<MemberRow> members = {};
    int agents = 0;
    std::size_t queued = 0;
    std::optional<std::string> description = {};
    std::optional<std::string> agent = {};
    std::optional<std::string> profile = {};
    std::optional<std::string> model = {};
    Strings allow = {};
    Strings deny = {};
    Strings ask = {};
    std::optional<Name<Approvals>> approvals = {};
    std::optional<Name<GuardPolicy>> guard = {};
    std::optional<Strings> pass_env = {};
    std::optional<Name<Isolation>> isolation = {};
    Strings no_touch = {};
    std::optional<Strings> allowed_agents = {};
    std::optional<double> budget = {};
    std::optional<double> daily_budget = {};
};
PASTOR_JSON(FlockRow);

struct FlockList {
    static constexpr const char* kName = "flock.list";
    using Reply = std::vector<FlockRow>;
};

struct FlockDescribe {
    static constexpr const char* kName = "flock.describe";
    static constexpr std::array kRequired{"name"};
    using Reply = FlockRow;
    std::string name = {};
};
PASTOR_JSON(FlockDescribe);

}  // namespace pastor::api
