#pragma once

#include "head/state/ledger.hpp"

// What the head makes of what its machines say. None of it is trusted.
namespace pastor {

/// Throws an `Error` on a frame that an honest machine would not send; its link must then go.
void on_frame(Ledger& ledger, const std::string& machine, const MachineFrame& frame);

/// The task whose current round this is, if that round is on `machine`.
std::optional<Task> task_placed_on(const Ledger& ledger, const std::string& machine,
                                   const std::string& launch);

/// Ends a live task whose pool's machine no longer exists.
void on_machine_gone(Ledger& ledger, const Task& task, const std::string& why);

/// The link broke, or could not be made. The machine's tasks run on, and are never moved.
void on_link_down(Ledger& ledger, const std::string& machine, Channel channel,
                  const std::string& why);

}  // namespace pastor
