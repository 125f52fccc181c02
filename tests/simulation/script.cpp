#include "tests/simulation/script.hpp"

#include <fmt/core.h>

namespace pastor::simulation {
namespace {

const std::string kFirstCommit(40, 'f');

/// From 0 to 15.
int luck_of(const Plan& plan) {
    return std::stoi(plan.launch.substr(plan.launch.size() - 1), nullptr, 16);
}

/// A commit's last digit says whether it passes the checks.
bool is_good(const std::string& commit) { return commit.ends_with('1'); }

std::string tip_after(const Plan& plan, const Truth& truth) {
    const auto earlier = truth.tips.find(plan.task);
    if (earlier != truth.tips.end() && luck_of(plan) == 0) {
        return earlier->second;
    }
    return fmt::format("{:020}{:019}{}", plan.task, plan.round, luck_of(plan) < 7 ? 0 : 1);
}

}  // namespace

void Truth::note(const Plan& plan, const RoundEvent& event) {
    const auto judge = [&](bool passed, std::set<std::string>& seen) {
        if (passed) {
            seen.insert(plan.change.value().tip);
        } else {
            rejected.insert(plan.change.value().task);
        }
    };
    if (const auto* changed = std::get_if<event::Changed>(&event)) {
        tips[plan.task] = changed->tip;
    } else if (const auto* result = std::get_if<event::Checked>(&event);
               result != nullptr && plan.check.value().subject == CheckSubject::change) {
        judge(result->exit_code == 0, checked);
    } else if (const auto* summary = std::get_if<event::Summarised>(&event)) {
        judge(summary->verdict == ReviewVerdict::approve, approved);
    }
}

std::vector<RoundEvent> script_for(const Plan& plan, const Truth& truth) {
    const event::Ended well{Ending::finished, "", 0};
    if (plan.check) {
        const bool passes =
            plan.check->subject != CheckSubject::change || is_good(plan.change.value().tip);
        return {event::TestsCompared{{}, luck_of(plan) < 4}, event::Started{},
                event::Checked{passes ? 0 : 1},
                passes ? well : event::Ended{Ending::failed, "it failed", 1}};
    }
    if (plan.reviews) {
        const ReviewVerdict verdict =
            luck_of(plan) < 6 ? ReviewVerdict::object : ReviewVerdict::approve;
        return {event::Started{},
                event::Summarised{"so", luck_of(plan) == 0 ? std::nullopt : std::optional(verdict)},
                well};
    }
    if (plan.repo) {
        return {event::Started{
                    {}, Checkout{"/work", plan.change ? plan.change->base : kFirstCommit, ""}},
                event::Changed{true, tip_after(plan, truth)}, well};
    }
    return {event::Started{}, event::Output{"one\n"}, event::Output{"two\n"}, well};
}

}  // namespace pastor::simulation
