#pragma once

#include <map>

#include "core/protocol/change.hpp"
#include "core/protocol/events.hpp"
#include "core/spending/usage.hpp"

// What pastor has found out for itself about a task's change.
namespace pastor {

struct CheckResult {
    std::string command;
    /// Nothing if it was cut short, or never began.
    std::optional<int> exit_code;
    /// The agent's round whose change it ran on.
    int round = 0;
    /// Known only for one that failed.
    std::optional<bool> base_passed = {};
    /// Why it has no exit code.
    std::string why = {};

    bool passed() const { return exit_code == 0; }
};
PASTOR_JSON(CheckResult);

/// Whether the tests still test what they did. It fails nothing, since behaviour may rightly
/// change.
struct Proof {
    event::TestsCompared tests;
    /// Nothing if there was no need to try, or if that failed.
    std::optional<bool> old_tests_pass = {};
    std::optional<bool> new_tests_pass_on_base = {};
    /// Why one could not be tried.
    std::optional<std::string> error = {};

    Strings findings() const;
};
PASTOR_JSON(Proof);

struct Review {
    /// The reviewer's; zero if it could not be started.
    TaskId task = 0;
    std::string agent;
    std::optional<ReviewVerdict> verdict = {};
    /// The reviewer's reasons, or why there is no verdict.
    std::string text = {};
    int round = 0;
};
PASTOR_JSON(Review);

struct Verification {
    /// `undecided` is also for when a check could not run, or the reviewer gave no verdict.
    enum class Result { undecided, passed, rejected };

    /// The commit that `result`, `proof`, `review` and the latest checks are about.
    std::string tip;
    Result result = Result::undecided;
    /// How many of the agent's rounds have been judged since a person last spoke to it.
    int attempts = 0;
    /// Those of every round, the oldest first.
    std::vector<CheckResult> checks;
    std::optional<Proof> proof;
    std::optional<Review> review;
    /// What all of its reviews have cost.
    std::optional<Usage> review_usage;
    /// Why it was rejected: in a few words for a person, and as a prompt for the agent.
    std::string fault;
    std::string feedback;
    /// The round of the checks that ran on `tip`; zero if none has.
    int checked_round = 0;
    /// Whether each command passes on that commit, so that it is tried there only once.
    std::string base;
    std::map<std::string, bool> passes_on_base;

    bool empty() const { return tip.empty(); }
    /// Those that ran on `tip`.
    std::vector<CheckResult> latest_checks() const;
    /// Such as "check `make test` failed with exit code 2, as it does on the base".
    std::string describe_failed_checks() const;
};
constexpr auto names(Verification::Result) { return std::array{"undecided", "passed", "rejected"}; }
PASTOR_JSON(Verification);

}  // namespace pastor
