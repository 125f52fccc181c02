#include "head/state/delivery.hpp"

#include "core/api/events.hpp"
#include "core/base/json.hpp"
#include "core/base/redact.hpp"
#include "core/jobs/comment_text.hpp"
#include "core/jobs/item_origin.hpp"
#include "core/tasks/input.hpp"
#include "head/state/outbox.hpp"

namespace pastor::delivery {
namespace {

/// Nothing in it is an agent's own text.
std::string verification_text(const Task& task) {
    const Verification& known = task.verification;
    if (!task.needs_verifying()) {
        return "";
    }
    if (known.tip != task.workspace.value().changes.tip) {
        return "\n**pastor has not checked this commit.**\n";
    }
    std::string text;
    for (const CheckResult& check : known.latest_checks()) {
        text += fmt::format("- {}: {}\n", check.passed() ? "Check passed" : "**Check failed**",
                            code_for_comment(check.command));
    }
    for (const auto& finding : known.proof.value_or(Proof{}).findings()) {
        text += fmt::format("- **Finding: {}**\n", finding);
    }
    if (const auto& review = known.review) {
        text += fmt::format("- Review by {}: {}\n", code_for_comment(review->agent),
                            review->verdict == ReviewVerdict::approve ? "approved"
                            : review->verdict                         ? "**objected**"
                                                                      : "**no verdict**");
    }
    if (known.result == Verification::Result::undecided) {
        text += "- **Not all of its checks and its review have run.**\n";
    }
    return "\n" + text;
}

std::string description_of(const Task& task) {
    std::string text = fmt::format(
        "pastor task {} made this change, with isolation **{}**. Read it before you run it.\n",
        task_name(task.id), name_of(task.setup->containment.level));
    if (task.from && task.foundation() != task.workspace.value().checkout.base) {
        text +=
            fmt::format("It builds on {}, and includes that task's work.\n", task_name(*task.from));
    }
    text += verification_text(task);
    return task.summary && task.summary->is_handed_in()
               ? text + "\n" + quoted_for_comment(task.summary->text, {})
               : text;
}

}  // namespace

std::optional<std::string> stranger_behind(Store& store, const Task& task) {
    const auto source = store.source(task.id);
    return source ? parse_json(source->reply_to).get<ItemOrigin>().stranger : task.request.stranger;
}

bool is_due(const Task& task) {
    return task.request.deliver && task.has_passed() && task.is_verified() && task.workspace &&
           task.workspace->state == Workspace::State::changed &&
           !task.workspace->changes.tip.empty();
}

void queue_push(Ledger& ledger, const Task& task) {
    const Workspace& workspace = task.workspace.value();
    const PendingDelivery pending = workspace.pending.value();
    const Destination& destination = pending.destination.value();
    OutboxEntry entry;
    entry.kind = OutboxKind::push;
    entry.connector = "github-issues";
    entry.job = task.job == kManualJob ? std::nullopt : std::optional(task.job);
    entry.task = task.id;
    entry.url = destination.url;
    entry.asked_by = pending.by;
    entry.input =
        json_line({{"item", {{"url", destination.url}}},
                   {"destination", destination},
                   {"branch", pending.branch},
                   {"by", pending.by},
                   {"any_free_branch", !task.request.branch && pending.branch == task.branch()},
                   {"ref", task.request.ref},
                   {"base", task.foundation()},
                   {"tip", workspace.changes.tip},
                   {"title", Redactor()(without_controls(task.title))},
                   {"body", description_of(task)},
                   {"marker", new_comment_marker()}});
    outbox::add(ledger, std::move(entry));
}

Strings allowed_unread(const OutboxEntry& push, const Job* job) {
    if (push.reviewed || push.asked_by) {
        const auto all = names(Unread{});
        return {all.begin(), all.end()};
    }
    return job != nullptr ? job->deliver_unread : Strings{};
}

std::optional<std::string> reason_to_review(Ledger& ledger, const OutboxEntry& push,
                                            const Job* job) {
    const Task task = ledger.task(push.task.value());
    const Strings allowed = allowed_unread(push, job);
    Strings reasons;
    if (task.workspace.value().changes.has_secrets && !push.reviewed) {
        reasons.emplace_back("its change may hold a secret");
    }
    if (const auto why = stranger_behind(ledger.store(), task);
        why && !contains(allowed, name_of(Unread::strangers))) {
        reasons.push_back(fmt::format("a stranger may have steered it ({})", clip(*why, 200)));
    }
    if (const std::string ref = task.request.ref.value_or("HEAD");
        ref != "HEAD" && !contains(allowed, name_of(Unread::outside_code))) {
        reasons.push_back("it builds on outside code, " + ref);
    }
    return reasons.empty() ? std::nullopt : std::optional(join(reasons, ", and "));
}

void hold_for_review(Ledger& ledger, OutboxEntry& push, const std::string& reason) {
    const TaskId id = push.task.value();
    push.state = OutboxState::review;
    push.attempts = 0;
    push.error = fmt::format(
        "{}, so the push waits for `pastor outbox send {}`; read `pastor task diff {}` first",
        reason, push.id, task_name(id));
    const Task task = ledger.apply(id, input::HoldPush{push.error});
    ledger.record(EventType::outbox_review, task, api::ReviewDetail{push.id, push.error.value()});
}

void release(Ledger& ledger, OutboxEntry& push) {
    push.reviewed = true;
    ledger.apply(push.task.value(), input::HoldPush{});
}

}  // namespace pastor::delivery
