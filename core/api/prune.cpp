#include "core/api/prune.hpp"

#include "core/api/fields.hpp"

namespace pastor::api {

PASTOR_API(PruneReport, pruned, held)
PASTOR_API(TaskPrune, states, older_than)

}  // namespace pastor::api
