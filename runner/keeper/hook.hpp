#pragma once

namespace pastor {

/// `kHookCommand`: puts the call on stdin to the round's keeper, and prints the answer as Codex and
/// Gemini read it. Whatever goes wrong is a refusal, since both go on after a hook that fails.
void run_hook();

}  // namespace pastor
