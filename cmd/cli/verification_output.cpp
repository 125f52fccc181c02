#include "cmd/cli/verification_output.hpp"

#include <fmt/core.h>

namespace pastor::cli {
namespace {

std::string check_line(const api::CheckRow& check, bool is_outdated) {
    const std::string result = check.passed ? "passed"
                               : check.exit_code
                                   ? fmt::format("failed with exit code {}", *check.exit_code)
                                   : "did not finish";
    return fmt::format(
        "{} in round {}{}{}: {}", result, check.round, is_outdated ? ", on an earlier change" : "",
        check.base_passed == false ? ", and fails on the base too" : "", trim(check.command));
}

}  // namespace

std::string VerificationText::checks_cell() const {
    const auto failed = std::count_if(checks.begin(), checks.end(),
                                      [](const api::CheckRow& check) { return !check.passed; });
    if (checks.empty() || is_outdated) {
        return checks.empty() ? "" : "outdated";
    }
    return failed == 0 ? fmt::format("{} passed", checks.size())
                       : fmt::format("{} of {} failed", failed, checks.size());
}

std::string VerificationText::proof_cell() const {
    Strings words;
    if (proof && proof->old_tests_pass == false) {
        words.emplace_back("old tests fail");
    }
    if (proof && proof->new_tests_pass_without_fix == true) {
        words.emplace_back("new tests prove nothing");
    }
    if (proof && proof->error) {
        words.emplace_back("not tried");
    }
    const bool was_tried = proof && (proof->old_tests_pass || proof->new_tests_pass_without_fix);
    return words.empty() && was_tried && !is_outdated ? "holds" : join(words, ", ");
}

std::string VerificationText::review_cell() const {
    if (!review || is_outdated) {
        return review ? "outdated" : "";
    }
    return !review->verdict                             ? "no verdict"
           : *review->verdict == ReviewVerdict::approve ? "approved"
                                                        : "objected";
}

std::vector<std::pair<const char*, std::string>> VerificationText::lines() const {
    std::vector<std::pair<const char*, std::string>> said;
    const api::ProofRow tried = proof.value_or(api::ProofRow{});
    for (const auto& finding : tried.findings) {
        const bool is_of_old = said.empty() && tried.old_tests_pass == false;
        said.emplace_back(
            "finding",
            is_of_old ? fmt::format("{} ({})", finding, some_of(tried.changed_tests)) : finding);
    }
    for (const api::CheckRow& check : checks) {
        said.emplace_back("check", check_line(check, is_outdated));
    }
    if (tried.old_tests_pass == true) {
        said.emplace_back("proof", "existing tests were changed, and the old ones still pass");
    }
    if (tried.new_tests_pass_without_fix == false) {
        said.emplace_back("proof", "the new tests fail without the fix");
    }
    if (tried.error) {
        said.emplace_back("proof", "it could not be tried: " + *tried.error);
    }
    if (review) {
        said.emplace_back("review",
                          fmt::format("{}, from {}{}", review_cell(), review->agent,
                                      review->task ? " in " + task_name(*review->task) : ""));
    }
    return said;
}

}  // namespace pastor::cli
