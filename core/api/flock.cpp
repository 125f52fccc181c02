#include "core/api/flock.hpp"

#include "core/api/fields.hpp"

template <>
constexpr const char* pastor::kJsonKey<&pastor::api::FlockRow::is_default> = "default";

namespace pastor::api {

PASTOR_API(MemberRow, name, share, max, live)
PASTOR_API(FlockRow, name, is_default, read_fleet, machines, members, agents, queued, description,
           agent, profile, model, allow, deny, ask, approvals, guard, pass_env, isolation, no_touch,
           allowed_agents, budget, daily_budget)
PASTOR_API(FlockDescribe, name)

}  // namespace pastor::api
