#pragma once

#include "agents/adapter.hpp"
#include "runner/guard/listener.hpp"

namespace pastor {

/// Holds `truncate` to a round's limits on writes, where Landlock is too old to.
class Truncations {
public:
    Truncations(const Plan& plan, const RoundContext& context);

    /// Makes the call in the task's place, on the very file that was checked. Returns zero, or the
    /// error to give.
    int perform(const Notice& notice) const;

private:
    Strings writable_;
};

}  // namespace pastor
