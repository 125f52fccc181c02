#pragma once

#include "head/ledger.hpp"

// Sending a task's change to a forge, through the outbox.
namespace pastor::delivery {

/// Whether a task whose last round has just ended has a change that its job wants delivered.
bool is_due(const Task& task);

/// For a task whose bundle the head has, and whose wish names a destination. The caller saves it.
void queue_push(Ledger& ledger, Task& task);

}  // namespace pastor::delivery
