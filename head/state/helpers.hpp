#pragma once

#include "head/state/ledger.hpp"

// What a person runs beside a task, under its walls and rules. Each is a task of its own.
namespace pastor::actions {

/// A shell in the task's workspace: the one that is open, or a new one.
TaskId open_shell(Ledger& ledger, TaskId id, const std::string& by);

/// A command in a fresh workspace that has the task's change. One word is taken as a script.
TaskId exec(Ledger& ledger, TaskId id, const Strings& command, const std::string& by);

}  // namespace pastor::actions
