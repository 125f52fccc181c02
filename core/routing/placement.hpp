#pragma once

#include "core/base/error.hpp"
#include "core/routing/board.hpp"

namespace pastor {

// What one task would be on one machine, whatever else runs there.

namespace verdict {

struct Place {
    std::string machine;
    Shared<Setup> setup;
    std::optional<std::string> lease = {};
};
struct Wait {
    std::string why;
    /// Nothing but an edit of the config can place it.
    bool never = false;
    /// The pool that has room for it, and has yet to make its machine.
    std::optional<std::string> pool = {};
};
struct NeedTrust {
    Strings machines;
};
struct Refuse {
    std::string why;
};

}  // namespace verdict

using Verdict = std::variant<verdict::Place, verdict::Wait, verdict::NeedTrust, verdict::Refuse>;

/// A later round needs the conversation and the files of the earlier ones.
const std::optional<std::string>& pin_of(const Task& task);

std::vector<const Machine*> members_for(const Config& config, const Flock& flock, const Task& task);

/// Why the config keeps the task off this member for good.
std::optional<std::string> mismatch(const Flock& flock, const Machine& machine, const Task& task);

/// Whether the task's round runs its agent on a model.
bool will_spend(const Board& board, const Task& task, const Setup& setup);

/// Why the setup's model cannot be used now. Moves `setup` to its first fallback that can, if any.
std::optional<std::string> held_with_fallbacks(const Board& board, const Task& task,
                                               const Machine& machine, Shared<Setup>& setup);

/// The task's setup on `machine`, vetted. Throws an `Error` if it may not run there.
Shared<Setup> setup_on(const Board& board, const Task& task, const Machine& machine);

/// The members of its flock that the config does not keep it off.
Strings matching_machines(const Board& board, const Task& task);

/// The first machine of its flock that would take the task, busy or not, and the setup there.
/// The machine's name is empty if the flock has none. Throws if all would refuse.
verdict::Place forecast(const Board& board, const Task& task);

}  // namespace pastor
