#include "runner/keeper/approval_desk.hpp"

#include <fmt/core.h>

#include "profiles/commands/risky.hpp"

namespace pastor {
namespace {

using How = event::Settled::How;

constexpr std::size_t kMostOpen = 32;
constexpr std::size_t kMaxNoteChars = 1000;
/// Room for a command or path of the greatest length, and as much of an edit's text.
constexpr std::size_t kMaxDetailChars = 2 * kMaxAskedChars + 100;

}  // namespace

std::string ApprovalDesk::ask(event::Asked asked, OnAnswer answered) {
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
    const Seconds patience = plan_.oversight.timeout();
    std::string request = asked.request = fmt::format("{}.{}", plan_.round, ++asked_);
    asked.expires_at = current_time() + patience;
    if (plan_.limits_writes() && asked.rule.find(kDeletingOutside) != std::string::npos) {
        asked.notes.emplace_back(
            "even if it is approved, it fails unless the flock's `writable` covers that");
    }
    for (auto& note : asked.notes) {
        note = clip(note, kMaxNoteChars);
    }
    open_.try_emplace(request, loop_, std::move(answered))
        .first->second.expiry.set(patience, [this, request, patience] {
            settle(request, How::expired,
                   {false, fmt::format("nobody approved it within {}", format_duration(patience))});
        });
    journal_.show("  [waiting for approval]\n");
    journal_.record(asked);
    if (open_.size() == 1) {
        waiting_(true);
    }
    return request;
}

void ApprovalDesk::answer(const order::Answer& answer) {
    settle(answer.request, How::answered,
           {answer.allow,
            fmt::format("the {} refused it{}", answer.by_model ? "approver" : "user",
                        answer.reason.empty() ? "" : ": " + answer.reason),
            answer.by_model});
}

void ApprovalDesk::withdraw(const std::string& request) { settle(request, How::withdrawn, {}); }

void ApprovalDesk::settle(const std::string& request, How how, const Answer& answer) {
    const auto open = open_.extract(request);
    if (open.empty()) {
        return;
    }
    journal_.show(fmt::format("  [{}]\n", how != How::answered ? name_of(how)
                                          : answer.allow       ? "approved"
                                                               : "refused"));
    journal_.record(event::Settled{request, how});
    if (open_.empty()) {
        waiting_(false);
    }
    if (how != How::withdrawn) {
        open.mapped().answered(answer);
    }
}

}  // namespace pastor
