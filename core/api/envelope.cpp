#include "core/api/envelope.hpp"

#include "core/api/fields.hpp"

namespace pastor::api {

PASTOR_API(Caller, as_machine, as_task)
PASTOR_API(Subject, id)

}  // namespace pastor::api
