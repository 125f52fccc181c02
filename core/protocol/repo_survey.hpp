#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/base/json_fwd.hpp"
#include "core/base/text.hpp"
#include "core/base/time.hpp"

// What a machine tells `pastor repo` and `doctor --repo`.
namespace pastor {

struct RepoOrder {
    enum class Action { survey, list, clean };

    Action action = Action::list;
    /// A path or an address. For `list` and `clean`, empty stands for all.
    std::string repo = {};
    /// For a survey: those of the repo's table, and the hosts to look up.
    Strings toolchains = {};
    Strings hosts = {};
};
constexpr auto names(RepoOrder::Action) { return std::array{"survey", "list", "clean"}; }
PASTOR_JSON(RepoOrder);

/// A checkout with its set-up done, from which tasks get their copies.
struct CacheEntry {
    std::string repo;
    std::string key;
    std::string commit;
    std::string isolation;
    std::int64_t bytes = 0;
    Time made_at = {};
    Time used_at = {};
    /// The workspaces that need it. It is not removed while there are any.
    int users = 0;
    bool removed = false;
};
PASTOR_JSON(CacheEntry);

/// A program of the user's that a sandbox would not have.
struct HiddenTool {
    std::string name;
    std::string path;
    /// The entry of `toolchains` that would bring it; empty if none is known.
    std::string toolchain;
    /// What a sandbox runs by that name; empty if nothing.
    std::string instead;
};
PASTOR_JSON(HiddenTool);

/// A `[repos.NAME]` that suits a project's files.
struct Proposal {
    /// Such as "pnpm".
    Strings kinds;
    Strings setup;
    Strings cache_key;
    StringMap env;
    bool submodules = false;
    std::optional<std::string> test;
    /// The patterns of its test files.
    Strings tests;
    /// Its own `kRecipeFile` names checks, so the table needs none.
    bool has_own_checks = false;
    /// Ignored files that the clone has, and that the user may want in `copy`.
    Strings ignored;
};
PASTOR_JSON(Proposal);

struct RepoSurvey {
    /// Nothing if the machine lacks the repo, and then `lack` says why.
    std::optional<Proposal> proposal;
    std::string lack;
    bool has_sandboxes = false;
    /// The names of the usual tools that are on the login PATH.
    Strings tools;
    std::vector<HiddenTool> hidden;
    /// By tool: the variables that lead it to the user's registry.
    std::map<std::string, StringMap> registries;
    /// Those of the order's hosts' addresses that are not public, with their ports.
    Strings private_addresses;
};
PASTOR_JSON(RepoSurvey);

}  // namespace pastor
