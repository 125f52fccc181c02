#include "core/jobs/notice.hpp"

#include "core/base/json.hpp"

namespace pastor {

PASTOR_JSON_FIELDS(Notice, kind, subject, text, next, task, title, repo, launch, request, is_whole)
PASTOR_JSON_FIELDS(Notification, purpose, notices, more, approve, refuse)
PASTOR_JSON_FIELDS(Button, task, launch, request, allow)
PASTOR_JSON_FIELDS(Message, title, text, needs, is_urgent, is_test, approve, refuse)

}  // namespace pastor
