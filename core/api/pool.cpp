#include "core/api/pool.hpp"

#include "core/api/fields.hpp"

namespace pastor::api {

PASTOR_API(PoolRow, name, driver, machines, max, warm, error)
PASTOR_API(LeaseRow, name, pool, driver, state, task, created_at, age_secs, error)
PASTOR_API(PoolListing, pools, machines)
PASTOR_API(PoolDestroy, name, forget)

}  // namespace pastor::api
