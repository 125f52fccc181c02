#pragma once

#include "core/api/task_queries.hpp"
#include "head/state/ledger.hpp"

// Tasks as users see them.
namespace pastor {

/// `brief` is the first 2,000 characters, for tables and event records.
enum class Prompt { whole, brief };
constexpr std::size_t kBriefPromptChars = 2000;
constexpr Prompt brief_if(bool brief) { return brief ? Prompt::brief : Prompt::whole; }

api::TaskRow task_view(Ledger& ledger, const Task& task, Prompt prompt);

/// Null unless a job made the task.
Json item_view(Store& store, TaskId task, Prompt prompt);

api::TaskPlan plan_view(Ledger& ledger, const Task& task, const Plan& plan, Prompt prompt);

/// Each copy's machine, and whether it passed.
std::vector<api::ResultRow> fan_out_view(Ledger& ledger, const FanOut& fan_out);

std::optional<api::Timestamp> time_view(const std::optional<Time>& time);
/// Only for a task with a workspace of its own.
api::WorkspaceRow workspace_view(const Board& board, const Task& task);
/// What each running sandbox uses, against its limits.
std::vector<api::ResourcesRow> sandboxes_view(const Ledger& ledger);
api::ApprovalRow approval_view(const event::Asked& asked);
api::RoundRow round_view(const Round& round);
api::SummaryRow summary_view(const Summary& summary);

/// Why a task that was just routed is not running, or nothing if it is about to.
std::optional<std::string> reason_of(const Verdict& verdict);

}  // namespace pastor
