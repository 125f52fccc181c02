#pragma once

#include "core/api/task_row.hpp"
#include "core/tasks/task.hpp"

namespace pastor {

std::vector<api::CheckRow> checks_view(const Verification& known);
std::optional<api::ProofRow> proof_view(const Verification& known);
std::optional<api::ReviewRow> review_view(const Verification& known);

/// Why a task that is done has not passed all the same.
std::optional<std::string> why_unverified(const Task& task);

template <typename Row>
void add_verification(Row& row, const Task& task) {
    if (task.needs_verifying()) {
        row.verified = task.is_verified();
    }
    row.checks_outdated = !task.verification.empty() && task.workspace &&
                          task.workspace->changes.tip != task.verification.tip;
    row.checks = checks_view(task.verification);
    row.proof = proof_view(task.verification);
    row.review = review_view(task.verification);
}

}  // namespace pastor
