#include "core/protocol/repo_survey.hpp"

#include "core/base/json.hpp"

namespace pastor {

PASTOR_JSON_FIELDS(RepoOrder, action, repo, toolchains, hosts)
PASTOR_JSON_FIELDS(CacheEntry, repo, key, commit, isolation, bytes, made_at, used_at, users,
                   removed)
PASTOR_JSON_FIELDS(HiddenTool, name, path, toolchain, instead)
PASTOR_JSON_FIELDS(Proposal, kinds, setup, cache_key, env, submodules, test, tests, has_own_checks,
                   ignored)
PASTOR_JSON_FIELDS(RepoSurvey, proposal, lack, has_sandboxes, tools, hidden, registries,
                   private_addresses)

}  // namespace pastor
