#pragma once

#include "core/api/wire.hpp"
#include "core/tasks/setup.hpp"

namespace pastor::api {

struct ProfileRow {
    std::string name = {};
    /// "built-in" or "pastor.toml".
    std::string source = {};
    std::optional<std::string> description = {};
    std::optional<std::string> extends = {};
    Strings chain = {};
    std::optional<Name<Mode>> mode = {};
    Strings allow = {};
    Strings deny = {};
    Strings ask = {};
    Lists rules = {};
};
PASTOR_JSON(ProfileRow);

struct TrustRow {
    std::string machine = {};
    std::string repo = {};
    Timestamp trusted_at = {};
    IfSet<Seconds> age_secs = {};
};
PASTOR_JSON(TrustRow);

struct PolicyRuling {
    /// "allow", "ask" or "deny".
    std::string decision = {};
    std::string rule = {};
    Strings notes = {};
    std::string flock = {};
    std::optional<std::string> profile = {};
    std::string agent = {};
};
PASTOR_JSON(PolicyRuling);

struct ProfileList {
    static constexpr const char* kName = "profile.list";
    using Reply = std::vector<ProfileRow>;
};

struct ProfileDescribe {
    static constexpr const char* kName = "profile.describe";
    static constexpr std::array kRequired{"name"};
    using Reply = ProfileRow;
    std::string name = {};
};
PASTOR_JSON(ProfileDescribe);

struct TrustSet {
    static constexpr const char* kName = "trust.set";
    static constexpr std::array kRequired{"machine", "repo", "trusted"};
    using Reply = TrustRow;
    std::string machine = {};
    std::string repo = {};
    bool trusted = false;
};
PASTOR_JSON(TrustSet);

struct TrustList {
    static constexpr const char* kName = "trust.list";
    using Reply = std::vector<TrustRow>;
};

struct PolicyTest {
    static constexpr const char* kName = "policy.test";
    static constexpr std::array kRequired{"request", "command"};
    using Reply = PolicyRuling;
    Request request = {};
    std::string command = {};
};
PASTOR_JSON(PolicyTest);

}  // namespace pastor::api
