#pragma once

#include "core/api/wire.hpp"
#include "core/protocol/repo_survey.hpp"

// The `[repos.NAME]` tables, and what machines have prepared for them.
namespace pastor::api {

struct RepoRow {
    std::string name = {};
    std::string path = {};
    /// The rest of its table, as in pastor.toml.
    Json settings = {};
    Strings trusted_on = {};
};
PASTOR_JSON(RepoRow);

struct RepoList {
    static constexpr const char* kName = "repo.list";
    using Reply = std::vector<RepoRow>;
};

struct CurrentRepoUse {
    std::optional<bool> use_current_repo = {};
};
PASTOR_JSON(CurrentRepoUse);

struct RepoDefault {
    static constexpr const char* kName = "repo.default";
    static constexpr bool kRepeatable = true;
    using Reply = CurrentRepoUse;
};

/// Sets keys of a table, which is added if need be.
struct RepoSave {
    static constexpr const char* kName = "repo.save";
    static constexpr std::array kRequired{"name", "keys"};
    using Reply = RepoRow;

    std::string name = {};
    /// Pairs of a key and its value, in the order to write them in.
    Json keys = {};
};
PASTOR_JSON(RepoSave);

struct MachineRepos {
    std::string machine = {};
    bool is_pool = false;
    /// Why it has not answered.
    std::optional<std::string> error = {};
    RepoSurvey survey = {};
    std::vector<CacheEntry> caches = {};
};
PASTOR_JSON(MachineRepos);

/// With neither a machine nor a flock, all machines are asked.
struct RepoAsk {
    static constexpr const char* kName = "repo.ask";
    using Reply = std::vector<MachineRepos>;

    RepoOrder order = {};
    std::optional<std::string> machine = {};
    std::optional<std::string> flock = {};
};
PASTOR_JSON(RepoAsk);

}  // namespace pastor::api
