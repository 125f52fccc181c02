// From the end of an agent's round to a task that is done: the checks on its change, the same on
// the base if they fail, the proof and the review. No step in between shows the task as done.

#include <fmt/core.h>

#include <algorithm>

#include "core/tasks/transitions.hpp"
#include "core/tasks/untrusted.hpp"

namespace pastor {
namespace {

using Result = Verification::Result;
constexpr std::size_t kMostKeptChecks = 200;
constexpr std::size_t kMostQuotedFailures = 3;

bool all_passed(const std::vector<event::Checked>& results) {
    return std::all_of(results.begin(), results.end(),
                       [](const event::Checked& one) { return one.exit_code == 0; });
}

/// One for each of `count` commands, or up to one that was cut short. Nothing if what ended the
/// round says nothing of the files that were checked.
std::optional<std::vector<event::Checked>> results_of(const Round& round, std::size_t count,
                                                      const input::EndRound& end) {
    const event::Ended& ended = end.ended;
    std::vector<event::Checked> results = round.checked;
    if (ended.how == Ending::finished) {
        return results.size() == count ? std::optional(results) : std::nullopt;
    }
    if (results.size() == count && !all_passed(results)) {
        return results;
    }
    // Before the start, only a set-up has an exit code.
    if (ended.is_outage || ended.how == Ending::stopped ||
        (!round.started_at && !ended.exit_code)) {
        return std::nullopt;
    }
    results.resize(std::min(results.size(), count - 1));
    results.push_back(
        {{},
         fmt::format("{}[{}]", last_chars(last_lines(end.pane, kFailureLines), kFailureChars),
                     clip(ended.reason, 500))});
    return results;
}

/// The repo's own checks are those that run its tests. Another may need any file of the change.
bool tests_passed(const Task& task, const std::vector<event::Checked>& results) {
    const Strings commands = task.checks();
    const Strings repos = joined_without_repeats(task.workspace.value().checkout.checks,
                                                 task.setup->preparation.repo.recipe.checks);
    for (std::size_t at = 0; at < results.size(); ++at) {
        if (const auto code = results[at].exit_code;
            code != 0 && (!code || repos.empty() || contains(repos, commands[at]))) {
            return false;
        }
    }
    return true;
}

std::string feedback_on(const Strings& commands, const std::vector<event::Checked>& results) {
    std::string text =
        "pastor ran the checks on a fresh checkout of your change, which has no ignored file of "
        "yours, and they did not pass. Fix the cause. Do not weaken or delete a test to that "
        "end.\n";
    std::size_t quoted = 0;
    for (std::size_t at = 0; at < results.size(); ++at) {
        if (const auto& [code, output] = results[at]; code != 0) {
            text += fmt::format(
                "\nThis check {}: {}\n",
                code ? fmt::format("failed with exit code {}", *code) : "did not finish",
                commands[at]);
            if (++quoted <= kMostQuotedFailures && !trim(output).empty()) {
                text += quote_untrusted("The end of its output", output);
            }
        }
    }
    return text;
}

}  // namespace

bool Transitions::begin_verifying() {
    Verification& known = task_.verification;
    const auto change = task_.change();
    // A person who resumes it may have put the cause right, but has not asked it to give up.
    const bool was_sent_back =
        known.result == Result::rejected &&
        (known.attempts > 0 || (!change && task_.round.cause != RoundCause::follow_up));
    if (!task_.needs_verifying() || (!change && !was_sent_back)) {
        return false;
    }
    if (task_.has_follow_up()) {
        (*this)(input::QueueRound{RoundCause::follow_up});
    } else if (was_sent_back && (!change || change->tip == known.tip)) {
        finish(EndState::failed,
               fmt::format("{}; round {} then {}", known.fault, task_.round.number,
                           change ? "changed nothing" : "undid the whole change"));
    } else if (task_.is_verified()) {
        return false;
    } else {
        (*this)(input::Verify{});
    }
    return true;
}

void Transitions::operator()(const input::Verify& /*verify*/) {
    Verification& known = task_.verification;
    const Change change = task_.change().value();
    known.tip = change.tip;
    known.result = Result::undecided;
    ++known.attempts;
    known.checked_round = 0;
    known.proof.reset();
    known.review.reset();
    known.fault.clear();
    known.feedback.clear();
    if (std::exchange(known.base, change.base) != change.base) {
        known.passes_on_base.clear();
    }
    if (task_.checks().empty()) {
        task_.status = status::AwaitingReview{};
    } else {
        queue_checks(CheckSubject::change);
    }
}

void Transitions::queue_checks(CheckSubject subject) {
    const Round& last = task_.round;
    Round next;
    next.number = last.number;
    next.kind = RoundKind::check;
    next.cause = last.cause;
    next.subject = subject;
    // `task describe` has these from the latest round.
    next.walls = last.walls;
    next.agent_version = last.agent_version;
    next.warnings = last.warnings;
    begin_round(std::move(next));
}

void Transitions::end_checks(const input::EndRound& end) {
    Verification& known = task_.verification;
    Round& round = task_.round;
    const auto results = results_of(round, task_.checks().size(), end);
    const bool passed = results && all_passed(*results);
    const std::string why = clip(end.ended.reason, kMaxReasonChars);
    round.checked.clear();
    round.end = {passed ? State::done : State::failed, results ? std::nullopt : std::optional(why),
                 now_};
    if (round.subject == CheckSubject::change) {
        if (!results) {
            return finish(
                EndState::failed,
                fmt::format(
                    "its checks could not run: {}; `pastor task resume {}` tries them again", why,
                    task_name(task_.id)));
        }
        record_checks(*results);
        if (CheckResult& last = known.checks.back(); !last.exit_code) {
            last.why = end.ended.how == Ending::timed_out ? "it took longer than check_timeout"
                                                          : clip(first_line(why), 200);
        }
    } else if (round.subject == CheckSubject::base) {
        record_base(results.value_or(std::vector<event::Checked>{}));
    } else if (Proof& proof = known.proof.value(); !results || !round.started_at) {
        proof.error = why;
    } else if (round.subject == CheckSubject::old_tests) {
        proof.old_tests_pass = tests_passed(task_, *results);
    } else {
        proof.new_tests_pass_on_base = tests_passed(task_, *results);
    }
    go_on_verifying();
}

void Transitions::record_checks(const std::vector<event::Checked>& results) {
    Verification& known = task_.verification;
    const Strings commands = task_.checks();
    known.checked_round = task_.round.number;
    std::erase_if(known.checks,
                  [&](const CheckResult& old) { return old.round == known.checked_round; });
    for (std::size_t at = 0; at < results.size(); ++at) {
        known.checks.push_back({commands[at], results[at].exit_code, known.checked_round});
    }
    if (known.checks.size() > kMostKeptChecks) {
        known.checks.erase(known.checks.begin(), known.checks.end() - kMostKeptChecks);
    }
    if (!all_passed(results)) {
        known.feedback = feedback_on(commands, results);
        known.proof.reset();
    }
}

void Transitions::record_base(const std::vector<event::Checked>& results) {
    const Strings commands = task_.checks();
    for (std::size_t at = 0; at < results.size(); ++at) {
        task_.verification.passes_on_base[commands[at]] = results[at].exit_code == 0;
    }
}

void Transitions::go_on_verifying() {
    Verification& known = task_.verification;
    const CheckSubject last = task_.round.subject;
    bool lacks_base = false;
    Strings failing_on_base;
    for (CheckResult& check : known.checks) {
        if (check.round == known.checked_round && !check.passed()) {
            const auto found = known.passes_on_base.find(check.command);
            lacks_base = lacks_base || found == known.passes_on_base.end();
            if (found != known.passes_on_base.end() && !*(check.base_passed = found->second)) {
                failing_on_base.push_back(check.command);
            }
        }
    }
    if (lacks_base && last == CheckSubject::change && !known.base.empty() &&
        !task_.has_follow_up()) {
        queue_checks(CheckSubject::base);
    } else if (!known.feedback.empty()) {
        for (const auto& command : failing_on_base) {
            known.feedback +=
                fmt::format("\nThis check fails without your change too: {}\n", command);
        }
        reject(known.describe_failed_checks(), RoundCause::check);
    } else if (task_.has_follow_up()) {
        (*this)(input::QueueRound{RoundCause::follow_up});
    } else if (known.proof && !known.proof->tests.changed.empty() &&
               last < CheckSubject::old_tests) {
        queue_checks(CheckSubject::old_tests);
    } else if (known.proof && known.proof->tests.tests_a_fix && last < CheckSubject::new_tests) {
        queue_checks(CheckSubject::new_tests);
    } else if (task_.setup->review) {
        task_.status = status::AwaitingReview{};
    } else {
        known.result = Result::passed;
        finish(EndState::done, std::nullopt);
    }
}

void Transitions::operator()(const input::AssignReviewer& assign) {
    task_.status = status::AwaitingReview{assign.reviewer};
}

void Transitions::operator()(const input::Reviewed& reviewed) {
    Verification& known = task_.verification;
    Review& review = known.review.emplace(reviewed.review);
    review.round = task_.round.number;
    if (reviewed.usage) {
        known.review_usage = known.review_usage.value_or(Usage{}) += *reviewed.usage;
    }
    if (review.verdict == ReviewVerdict::object) {
        known.feedback =
            "Another agent has reviewed your change against the task, and does not approve it. Fix "
            "what is right in its objections, as far as the task asks for that.\n\n" +
            quote_untrusted("Its review", review.text);
        return reject(fmt::format("its reviewer, {}, objects: {}", review.agent,
                                  clip(first_line(review.text), 300)),
                      RoundCause::review);
    }
    if (review.verdict == ReviewVerdict::approve) {
        known.result = Result::passed;
    }
    if (task_.has_follow_up()) {
        (*this)(input::QueueRound{RoundCause::follow_up});
    } else if (review.verdict) {
        finish(EndState::done, std::nullopt);
    } else {
        finish(
            EndState::failed,
            fmt::format("its reviewer, {}, gave no verdict: {}; `pastor task resume {}` asks again",
                        review.agent, review.text, task_name(task_.id)));
    }
}

void Transitions::reject(std::string fault, RoundCause cause) {
    Verification& known = task_.verification;
    known.result = Result::rejected;
    known.fault = std::move(fault);
    if (task_.has_follow_up()) {
        (*this)(input::QueueRound{RoundCause::follow_up});
    } else if (known.attempts >= task_.setup->attempts) {
        finish(EndState::failed, known.attempts > 1 ? fmt::format("{}, after {} attempts",
                                                                  known.fault, known.attempts)
                                                    : known.fault);
    } else if (const auto spent = task_.overspent(task_.setup->limits)) {
        finish(EndState::failed, fmt::format("{}, and {}", known.fault, *spent));
    } else {
        ++task_.last_round;
        (*this)(input::QueueRound{cause});
    }
}

}  // namespace pastor
