#include "runner/keeper/pending_approvals.hpp"

#include <fmt/core.h>

namespace pastor {
namespace {

using How = event::Resolved::How;

constexpr std::size_t kMostOpen = 32;
constexpr std::size_t kMaxNoteChars = 1000;
/// Room for a command or path of the greatest length, and as much of an edit's text.
constexpr std::size_t kMaxDetailChars = 2 * kMaxAskedChars + 100;

}  // namespace

std::string PendingApprovals::ask(event::Asked asked, OnAnswer answered) {
    const std::size_t limit = asked.tool == "Bash" ? kMaxAskedChars : kMaxDetailChars;
    const bool too_long = first_chars(asked.detail, limit) != asked.detail;
    if (too_long || open_.size() == kMostOpen) {
        const std::string why = too_long
                                    ? "it is too long for a person to approve; use smaller steps"
                                    : "too many requests are waiting for a person already";
        journal_.note({AuditRecord::Kind::refused, asked.detail, asked.folder, asked.tool, why});
        loop_.post([answered = std::move(answered), why] { answered({false, why}); });
        return "";
    }
    const Seconds timeout = plan_.oversight.timeout();
    if (asked.request.empty()) {  // The head names its own.
                                  // Each run of checks has the number of its agent's round.
        const std::string run =
            plan_.is_scratch ? fmt::format("{}.", last_chars(plan_.launch, 4)) : "";
        asked.request =
            fmt::format("{}.{}{}{}", plan_.round, run, plan_.sets_up ? "s" : "", ++asked_);
    }
    std::string request = asked.request;
    asked.expires_at = current_time() + timeout;
    asked.is_cut = asked.is_cut.value_or(false);
    for (auto& note : asked.notes) {
        note = clip(note, kMaxNoteChars);
    }
    open_.try_emplace(request, loop_, std::move(answered))
        .first->second.expiry.set(timeout, [this, request, timeout] {
            resolve(request, How::expired,
                    {false, fmt::format("nobody approved it within {}", format_duration(timeout))});
        });
    journal_.show("  [waiting for approval]\n");
    journal_.record(asked);
    if (open_.size() == 1) {
        waiting_(true);
    }
    return request;
}

void PendingApprovals::answer(const order::Answer& answer) {
    resolve(answer.request, How::answered,
            {answer.allow,
             fmt::format("the {} refused it{}", answer.by_model ? "approver" : "user",
                         answer.reason.empty() ? "" : ": " + answer.reason),
             answer.by_model});
}

void PendingApprovals::withdraw(const std::string& request) {
    resolve(request, How::withdrawn, {});
}

void PendingApprovals::resolve(const std::string& request, How how, const Answer& answer) {
    const auto open = open_.extract(request);
    if (open.empty()) {
        return;
    }
    journal_.show(fmt::format("  [{}]\n", how != How::answered ? name_of(how)
                                          : answer.allow       ? "approved"
                                                               : "refused"));
    journal_.record(event::Resolved{request, how});
    if (open_.empty()) {
        waiting_(false);
    }
    if (how != How::withdrawn) {
        open.mapped().answered(answer);
    }
}

}  // namespace pastor
