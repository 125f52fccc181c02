#pragma once

#include "runner/guard/listener.hpp"

namespace pastor {

/// Adds `SA_RESTART` to the `SIGCHLD` handler that a shell is about to set.
///
/// Until the keeper has received a notice, any signal ends the wait, and no kernel offers a way to
/// prevent that. The call is then made again if the handler has this flag, and else fails with
/// `EINTR`, which no program expects of `execve`. Dash and its like leave the flag out, and so
/// would lose a start whenever a background job ended at that moment. Bash sets it by itself. Any
/// other program is left alone, since it may count on the signal to end a `read` or an `accept`.
void restart_after_child_exits(const Listener& listener, const Notice& notice);

}  // namespace pastor
