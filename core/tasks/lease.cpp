#include "core/tasks/lease.hpp"

#include "core/base/json.hpp"

namespace pastor {

// These names are the stored format: add to them, but never rename one.
PASTOR_JSON_FIELDS(Lease, name, pool, terms, state, task, created_at, lifetime, heard_at, error)

}  // namespace pastor
