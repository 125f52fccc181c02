#include "core/api/head.hpp"

#include "core/api/fields.hpp"

namespace pastor::api {

PASTOR_API(HeadRow, running, pid, version, started_at)

HeadRow for_agents(const HeadRow& whole) {
    HeadRow shown;
    PASTOR_API_SHOW(running, pid, version, started_at)
    return shown;
}

}  // namespace pastor::api
