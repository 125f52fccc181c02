#pragma once

#include <array>

#include "core/base/json_fwd.hpp"
#include "core/base/text.hpp"

namespace pastor {

/// For each place that can name checks, or patterns of tests.
constexpr std::size_t kMostChecks = 20;
constexpr std::size_t kMaxCheckChars = 4000;
/// Of a failed check's output, as much as goes back to the agent.
constexpr std::size_t kFailureLines = 80;
constexpr std::size_t kFailureChars = 8000;

/// The files that the checks run on.
enum class CheckSubject {
    change,
    base,
    /// The change, with the tests of its base.
    old_tests,
    /// The base, with the tests of the change.
    new_tests,
};
constexpr auto names(CheckSubject) {
    return std::array{"change", "base", "old tests", "new tests"};
}

/// One run of all of a task's checks, in order, in one fresh workspace.
struct CheckRun {
    CheckSubject subject = CheckSubject::change;
    Strings commands;
    /// The patterns that tell tests from other files.
    Strings tests;
};
PASTOR_JSON(CheckRun);

/// After each command the script prints this, the exit code and a newline.
constexpr std::string_view kCheckEnded = "\036pastor-check-ended ";

/// It exits with 0 only if every command did, so a command that forges that line gains nothing.
std::string check_script(const Strings& commands);

/// Tells an agent of a check that its change will have to pass.
std::string briefing_on_check(std::string_view command);

/// Why the text cannot be a check.
std::optional<std::string> flaw_in_check(std::string_view command);

}  // namespace pastor
