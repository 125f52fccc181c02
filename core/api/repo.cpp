#include "core/api/repo.hpp"

#include "core/api/fields.hpp"

namespace pastor::api {

PASTOR_API(RepoRow, name, path, settings, trusted_on)
PASTOR_API(CurrentRepoUse, use_current_repo)
PASTOR_API(RepoSave, name, keys)
PASTOR_API(MachineRepos, machine, is_pool, error, survey, caches)
PASTOR_API(RepoAsk, order, machine, flock)

}  // namespace pastor::api
