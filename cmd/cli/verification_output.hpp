#pragma once

#include "core/api/attention.hpp"

// How checks, proof and review read, in each place that shows them.
namespace pastor::cli {

struct VerificationText {
    bool is_outdated;
    std::vector<api::CheckRow> checks;
    std::optional<api::ProofRow> proof;
    std::optional<api::ReviewRow> review;

    /// From a `TaskRow` or an `OutcomeRow`, with only the checks of the latest round.
    template <typename Row>
    explicit VerificationText(const Row& row)
        : is_outdated(row.checks_outdated),
          checks(row.checks),
          proof(row.proof),
          review(row.review) {
        std::erase_if(checks, [&](const api::CheckRow& check) {
            return check.round != row.checks.back().round;
        });
    }

    /// These three are for a table's cells: "1 of 2 failed", "old tests fail", "approved".
    std::string checks_cell() const;
    std::string proof_cell() const;
    std::string review_cell() const;

    /// Pairs of a label, such as "check" or "finding", and a sentence. The findings come first.
    std::vector<std::pair<const char*, std::string>> lines() const;
};

}  // namespace pastor::cli
