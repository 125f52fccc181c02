#include "core/api/terminal.hpp"

#include "core/api/fields.hpp"

namespace pastor::api {

PASTOR_API(AttachedTask, state, blocked_on, machine, error, caveat, approval)
PASTOR_API(ScreenUpdate, picture, task)
PASTOR_API(TerminalInput, size, keys)
PASTOR_API(TaskAttach, id)
PASTOR_API(TaskShell, id)
PASTOR_API(TaskExec, id, command, token)
PASTOR_API(TaskTakeOver, id)
PASTOR_API(ForwardedBytes, bytes, taken, is_last)
PASTOR_API(TaskForward, id, port)

}  // namespace pastor::api
