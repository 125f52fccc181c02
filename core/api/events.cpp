#include "core/api/events.hpp"

#include "core/api/fields.hpp"

namespace pastor::api {

PASTOR_API(EventRow, at, type, job, task, machine, model, summary, detail)
PASTOR_API(ErrorDetail, error)
PASTOR_API(HoldDetail, account, cause, until, why)
PASTOR_API(PoolDetail, pool, machine, task, error)
PASTOR_API(ReviewDetail, parcel, why)
PASTOR_API(EventPage, events, cursor)
PASTOR_API(EventList, task, follow, cursor)

}  // namespace pastor::api
