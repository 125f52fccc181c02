#include "core/api/queue.hpp"

#include "core/api/fields.hpp"

namespace pastor::api {

PASTOR_API(QueueRow, pos, id, priority, aged_from, where, flock, machine, from, waited_secs, why,
           waits_for, task)
PASTOR_API(QueueList, flock, machine, brief)

}  // namespace pastor::api
