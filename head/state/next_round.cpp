#include "head/state/next_round.hpp"

#include "head/state/threads.hpp"

namespace pastor::following {
namespace {

using threads::Stall;
using Decision = std::variant<Wait, Stall, Work>;

/// A check that never reports must not hold back the round for one that has failed.
constexpr Seconds kLongestWaitForCi = std::chrono::minutes(30);

class Decider {
public:
    Decider(const Thread& thread, const ThreadReport& report, const Task& task, Time now)
        : thread_(thread), report_(report), task_(task), now_(now) {}

    Decision decide() const {
        if (thread_.has_request() && !thread_.is_quiet(report_.at)) {
            return Wait{};
        }
        Decision faults = thread_.pull && !task_.live() ? judge_head() : Wait{};
        Work work = std::holds_alternative<Work>(faults) ? std::get<Work>(faults) : Work{};
        if (thread_.has_request()) {
            work.comments = thread_.waiting;
        }
        if (thread_.pull && thread_.pull->stands_back && !thread_.is_mentioned()) {
            return work.empty() ? Decision(Wait{}) : stall_for_push();
        }
        if (work.empty()) {
            return std::holds_alternative<Wait>(faults) && thread_.pull ? what_else_needs_a_person()
                                                                        : faults;
        }
        if (auto limit = limit_reached()) {
            return std::move(*limit);
        }
        return thread_.pull && task_.workspace ? fit_to_workspace(std::move(work))
                                               : std::move(work);
    }

private:
    const OwnPull& pull() const { return thread_.pull.value(); }
    const PullReport& found() const { return report_.pull.value(); }

    /// What is wrong with the pull request's latest commit.
    Decision judge_head() const {
        // A mention also asks for another try.
        const bool is_asked = thread_.is_mentioned();
        if (threads::has_unpushed_work(task_)
                ? thread_.is_followed() || thread_.failed_round > 0
                : thread_.failed_round == task_.round.number && !is_asked) {
            return threads::stall_after_round(task_);
        }
        if (pull().has_conflict && thread_.follows(Trigger::conflicts)) {
            if (pull().has_tried_merge && !is_asked) {
                return lasting("it still conflicts with its base");
            }
            return Work{.merges = true};
        }
        return thread_.follows(Trigger::checks) ? judge_ci(is_asked) : Wait{};
    }

    Decision judge_ci(bool is_asked) const {
        const bool is_over = (found().ci != CiState::pending && !found().awaits_base) ||
                             pull().head_since + kLongestWaitForCi <= now_;
        Work work;
        bool has_lasting_failure = false;
        for (const CiFailure& failure : found().failures) {
            if (pull().tried_checks.contains(failure.name) && !is_asked) {
                has_lasting_failure = true;
            } else if (!failure.fails_on_base && is_over) {
                work.failures.push_back(failure);
            }
        }
        if (!work.empty()) {
            return work;
        }
        if (has_lasting_failure) {
            return lasting("CI still fails");
        }
        return Wait{};
    }

    Decision what_else_needs_a_person() const {
        if (pull().set_aside) {
            return Stall{
                "aside " + *pull().set_aside,
                fmt::format(
                    "its last round's work is on the branch {}, and not in the pull request",
                    *pull().set_aside),
                ""};
        }
        if (!thread_.is_followed()) {
            return Wait{};
        }
        if (pull().base_branch == pull().ended_base) {
            return Stall{
                "base " + pull().ended_base,
                "the pull request that it is on top of is no longer open, so give it another base"};
        }
        if (thread_.follows(Trigger::checks) && found().ci == CiState::needs_approval) {
            return Stall{"approval " + pull().head, "CI waits for someone's approval"};
        }
        if (found().ci == CiState::failed && !found().failures.empty() &&
            found().failures.size() == pull().fails_on_base.size()) {
            return Stall{"fails on base",
                         "CI fails, but in the same way on its base, so that is left alone"};
        }
        return Wait{};
    }

    Stall lasting(const std::string& what) const {
        return {fmt::format("{} {} after round {}", what, pull().head, thread_.rounds),
                fmt::format("{}, after a round for that{}", what,
                            until_mentioned("; a comment that says `{}` has it try again"))};
    }

    std::string until_mentioned(const char* sentence) const {
        return thread_.mention.empty() ? "" : fmt::format(fmt::runtime(sentence), thread_.mention);
    }

    Stall stall_for_push() const {
        const std::string until = until_mentioned(" until a comment says `{}`");
        return {fmt::format("push after round {}", thread_.rounds),
                "someone has pushed, so it stands back" + until,
                fmt::format("Someone else has pushed, so pastor stands back{}.", until)};
    }

    std::optional<Stall> limit_reached() const {
        const std::string follow = "pastor task follow " + task_name(task_.id);
        if (const int most = thread_.follow.rounds; thread_.rounds >= most) {
            return Stall{
                fmt::format("rounds {}", most),
                fmt::format(
                    "it has had {} round{}, which is its limit; `{} --rounds N` allows more",
                    thread_.rounds, thread_.rounds == 1 ? "" : "s", follow)};
        }
        if (const auto reached = task_.setup->limits.reached_by(task_.counted())) {
            return Stall{fmt::format("limit in round {}", task_.round.number),
                         fmt::format("its task has reached its {}; `{} {} N` allows more",
                                     reached->limit, follow, reached->flag)};
        }
        return std::nullopt;
    }

    /// A round has to begin with what the pull request holds now, and a workspace that is still
    /// there would be used as it is.
    Decision fit_to_workspace(Work work) const {
        const Workspace& workspace = task_.workspace.value();
        const std::string name = task_name(task_.id);
        const auto in_the_way = [&](const std::string& why) {
            return Stall{fmt::format("workspace of round {}", task_.round.number), why};
        };
        if (threads::has_unpushed_work(task_)) {
            if (task_.live() || pull().built_on.empty() || pull().head == pull().built_on) {
                return work;
            }
            return in_the_way(fmt::format(
                "someone has pushed, and its task has work that is not in the pull request; "
                "`pastor task keep {}` sets that aside",
                name));
        }
        if (const auto change = task_.change();
            !work.merges && change && change->tip == pull().head) {
            return work;
        }
        if (workspace.stays) {
            return in_the_way(
                fmt::format("its workspace holds other work; see `pastor task describe {}`", name));
        }
        if (workspace.removal_error) {
            return in_the_way(fmt::format(
                "its workspace could not be removed; see `pastor task describe {}`", name));
        }
        if (const auto& why = found().no_commits) {
            return Stall{*why, *why};
        }
        // Only the base as it is now is merged in.
        const bool has_commits =
            work.merges ? found().commits && found().commits->merge : pull().commits.has_value();
        if (!has_commits || (!task_.lease && workspace.removal != Workspace::Removal::none)) {
            return Wait{};
        }
        return work;
    }

    const Thread& thread_;
    const ThreadReport& report_;
    const Task& task_;
    Time now_;
};

}  // namespace

Decision next_round(const Thread& thread, const ThreadReport& report, const Task& task, Time now) {
    return Decider(thread, report, task, now).decide();
}

}  // namespace pastor::following
