#include "head/views/verification.hpp"

namespace pastor {

std::vector<api::CheckRow> checks_view(const Verification& known) {
    std::vector<api::CheckRow> rows;
    rows.reserve(known.checks.size());
    for (const CheckResult& check : known.checks) {
        rows.push_back(
            {check.command, check.passed(), check.exit_code, check.round, check.base_passed});
    }
    return rows;
}

std::optional<api::ProofRow> proof_view(const Verification& known) {
    const auto& proof = known.proof;
    if (!proof) {
        return std::nullopt;
    }
    return api::ProofRow{proof->findings(), proof->tests.changed, proof->old_tests_pass,
                         proof->new_tests_pass_on_base, proof->error};
}

std::optional<api::ReviewRow> review_view(const Verification& known) {
    const auto& review = known.review;
    if (!review) {
        return std::nullopt;
    }
    return api::ReviewRow{review->task > 0 ? std::optional(review->task) : std::nullopt,
                          review->agent,
                          review->verdict,
                          review->text,
                          review->round,
                          known.review_usage};
}

std::optional<std::string> why_unverified(const Task& task) {
    if (task.state() != State::done || task.is_verified()) {
        return std::nullopt;
    }
    if (!task.change()) {
        return "it changed nothing, so nothing was checked";
    }
    return task.verification.result == Verification::Result::passed
               ? "it has changed since it was checked"
               : "it was marked done before it had passed";
}

}  // namespace pastor
