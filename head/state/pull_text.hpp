#pragma once

#include "core/forge/push.hpp"
#include "head/state/ledger.hpp"

// The words of a task's pull request.
namespace pastor::pull_text {

/// The latest that its agent has handed in, or else the task's own.
std::string title_of(Ledger& ledger, const Task& task);

/// Its agent's summary, as a quotation.
std::string description_of(Ledger& ledger, const Task& task);

/// A table of what pastor has seen for itself. Nothing in it is an agent's own text.
std::string proof_of(Ledger& ledger, const Task& task);

CommitStatus status_of(const Task& task);

}  // namespace pastor::pull_text
