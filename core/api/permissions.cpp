#include "core/api/permissions.hpp"

#include "core/api/fields.hpp"

namespace pastor::api {

PASTOR_API(ProfileRow, name, source, description, extends, chain, mode, allow, deny, ask, rules)
PASTOR_API(TrustRow, machine, repo, trusted_at, age_secs)
PASTOR_API(PolicyRuling, decision, rule, notes, flock, profile, agent)
PASTOR_API(ProfileDescribe, name)
PASTOR_API(TrustSet, machine, repo, trusted)
PASTOR_API(PolicyTest, request, command)

}  // namespace pastor::api
