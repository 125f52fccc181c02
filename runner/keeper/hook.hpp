#pragma once

namespace pastor {

/// `kHookCommand`: puts the call on stdin to the round's keeper, and prints the answer. Whatever
/// goes wrong is a refusal, since Codex and Gemini go on after a hook that fails.
void run_hook();

}  // namespace pastor
