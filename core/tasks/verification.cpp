#include "core/tasks/verification.hpp"

#include <fmt/core.h>

#include "core/base/json.hpp"

namespace pastor {

// These names are the stored format: add to them, but never rename one.
PASTOR_JSON_FIELDS(CheckResult, command, exit_code, round, base_passed, why)
PASTOR_JSON_FIELDS(Proof, tests, old_tests_pass, new_tests_pass_on_base, error)
PASTOR_JSON_FIELDS(Review, task, agent, verdict, text, round)
PASTOR_JSON_SET_FIELDS(Verification, tip, result, attempts, checks, proof, review, review_usage,
                       fault, feedback, checked_round, base, passes_on_base)

Strings Proof::findings() const {
    Strings found;
    if (old_tests_pass == false) {
        found.emplace_back("existing tests were changed, and the old ones now fail");
    }
    if (new_tests_pass_on_base == true) {
        found.emplace_back("the new tests pass without the fix");
    }
    return found;
}

std::vector<CheckResult> Verification::latest_checks() const {
    std::vector<CheckResult> latest = checks;
    std::erase_if(latest, [&](const CheckResult& check) { return check.round != checked_round; });
    return latest;
}

std::string Verification::describe_failed_checks() const {
    Strings failures;
    for (const CheckResult& check : latest_checks()) {
        if (!check.passed()) {
            failures.push_back(fmt::format(
                "check `{}` {}{}", clip(first_line(check.command), 120),
                check.exit_code ? fmt::format("failed with exit code {}", *check.exit_code)
                                : "did not finish: " + check.why,
                check.base_passed == false ? " (the base fails it too)" : ""));
        }
    }
    return some_of(failures);
}

}  // namespace pastor
