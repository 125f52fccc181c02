#pragma once

#include "head/state/ledger.hpp"

// What the head does about spending, usage limits and lost logins.
namespace pastor::accounts {

/// Books the usage, and stops the tasks that nothing else would stop at their daily budget.
/// `reached_model` is for a reply to the agent's own request.
void charge(Ledger& ledger, TaskId id, const Charge& charge, bool reached_model = false);

/// Charges an estimate for each reply that was in flight when the last head stopped.
void on_head_start(Ledger& ledger);

/// Holds the task's account for the usage limit or lost login that `why` tells of.
void hold(Ledger& ledger, const Task& task, const event::Ended& why);

/// Why the gateway may send no more of the task's requests.
std::optional<std::string> out_of_money(const Ledger& ledger, const Task& task);

/// Makes `ended` what the round really ended with. Returns whether the task is to wait and go on.
bool judge_end(Ledger& ledger, const Task& task, event::Ended& ended);

}  // namespace pastor::accounts
