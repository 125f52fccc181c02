#include "core/api/waiting.hpp"

#include "core/api/fields.hpp"

namespace pastor::api {

PASTOR_API(WaitProgress, text, cursor, notice)
PASTOR_API(TaskWait, id, timeout, output, lines, cursor, brief)
PASTOR_API(EndedRow, id, state, outcome, machine, error)
PASTOR_API(TaskWaitBatch, ranges, first, last, timeout)

}  // namespace pastor::api
