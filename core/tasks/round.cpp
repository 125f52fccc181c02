#include "core/tasks/round.hpp"

#include "core/base/json.hpp"

namespace pastor {

// These names are the stored format: add to them, but never rename one.
PASTOR_JSON_FIELDS(RoundEnd, state, error, at)
PASTOR_JSON_SET_FIELDS(Round, number, kind, cause, launch, token, passed_over, machine, queued_at,
                       started_at, end, exit_code, usage, seq, bytes, delivered, walls,
                       agent_version, warnings, exceeded, subject, checked)

}  // namespace pastor
