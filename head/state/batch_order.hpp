#pragma once

#include <optional>
#include <vector>

#include "core/base/json_fwd.hpp"
#include "core/protocol/plan.hpp"

namespace pastor::actions {

/// How the lines of a batch depend on one another, and on tasks that exist.
struct BatchOrder {
    struct Line {
        /// With `from` among them.
        std::vector<TaskId> after;
        std::optional<TaskId> from;
        /// Another line starts from its change.
        bool hands_over = false;
    };

    /// The id that the first line will get. The others follow it.
    TaskId first = 0;
    std::vector<Line> lines;
    /// Their indexes, each after those that it waits for.
    std::vector<std::size_t> parents_first;
};

/// Reads each entry's "name", "after" and "from". Throws an `Error` on a name that is unknown or
/// taken, and on a cycle.
BatchOrder order_batch(const Json& entries, TaskId first, const std::string& file);

}  // namespace pastor::actions
