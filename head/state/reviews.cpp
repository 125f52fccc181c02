#include "head/state/reviews.hpp"

#include <fmt/core.h>

#include "agents/adapter.hpp"
#include "core/base/error.hpp"
#include "core/tasks/input.hpp"
#include "core/tasks/untrusted.hpp"
#include "head/state/chains.hpp"
#include "head/state/leases.hpp"
#include "head/state/workspaces.hpp"

namespace pastor::reviews {
namespace {

constexpr const char* kReviewersProfile = "review";
/// For the diff, and for all that the author was asked. The reviewer can read the rest with git.
constexpr std::size_t kMaxQuotedChars = 150'000;

Task draft_reviewer(const Board& board, const Task& author) {
    actions::Submission submission{{}, "(not yet known)", {}};
    Request& request = submission.request;
    request.origin = "the review of " + task_name(author.id);
    request.layer.agent = author.setup->review;
    request.layer.profile = kReviewersProfile;
    request.layer.summary = SummaryPolicy::off;
    request.layer.priority = author.priority;
    request.layer.mcp.emplace();
    if (author.setup->from.contains("budget")) {
        request.layer.limits.budget = author.setup->limits.less(author.counted()).budget;
    }
    request.tags = author.request->tags;
    submission.job = author.job;
    submission.by = task_name(author.id);
    submission.title = "a review of " + task_name(author.id);
    submission.from = author.id;
    chains::inherit(board.config, author, submission);
    // A pool may have no other machine to give.
    const bool borrows = author.lease && leases::has_machine(board, author);
    request.flock = author.flock;
    request.machine = borrows ? author.machine : author.request->machine;
    Task reviewer = actions::draft(board, submission);
    reviewer.round.kind = RoundKind::review;
    if (borrows) {
        reviewer.machine = author.machine;
        reviewer.lease = author.lease;
    }
    if (!adapter_for(reviewer.setup->kind).converses()) {
        throw Error("usage_error", "agent {} has no model that could review",
                    reviewer.setup->agent);
    }
    if (reviewer.setup->mode != Mode::read_only) {
        throw Error(
            "config_error",
            "a reviewer runs under the profile {}, which pastor.toml has made other than read-only",
            kReviewersProfile);
    }
    return reviewer;
}

/// The first prompt, and each follow-up of a person's.
std::string what_was_asked(Store& store, const Task& author) {
    std::string text;
    for (const Round& round : store.rounds(author)) {
        if (round.kind == RoundKind::agent &&
            (round.number == 1 || round.cause == RoundCause::follow_up)) {
            text += (text.empty() ? "" : "\n\nAnd then:\n") +
                    store.prompt(author.id, round.number, kMaxQuotedChars);
        }
    }
    return author.request->command ? fmt::format("/{} {}", *author.request->command, text) : text;
}

std::string prompt_for_reviewer(Store& store, const Task& author) {
    const Change change = author.change().value();
    const std::string diff = store.joined_pieces(author.id, Piece::diff);
    std::string text =
        "Review a change that another agent has made. Your workspace has it checked out. Judge "
        "whether it does what the task asked, all of it and nothing else. Look for faults, for "
        "tests that were weakened or removed, and for unasked changes. Do not object over "
        "taste.\n\n" +
        quote_untrusted("The task that it was given",
                        clip(what_was_asked(store, author), kMaxQuotedChars)) +
        "\n" + quote_untrusted("Its diff", first_chars(diff, kMaxQuotedChars));
    if (first_chars(diff, kMaxQuotedChars) != diff) {
        text += fmt::format(
            "That is only the beginning. Read the rest in the workspace{}.\n",
            is_commit_id(change.base) ? fmt::format(", with `git diff {} HEAD`", change.base) : "");
    }
    for (const auto& finding : author.verification.proof.value_or(Proof{}).findings()) {
        text += fmt::format("\npastor has found that {}.\n", finding);
    }
    return text +
           "\nEnd by handing in your verdict, with one of these as a command of its own:\npastor "
           "task done --current --verdict approve --summary 'why'\npastor task done --current "
           "--verdict object --summary 'each objection, with its file'\nKeep the summary under "
           "2,000 characters. Without that command the change is not approved.";
}

void start(Ledger& ledger, const Task& author) {
    std::optional<Task> reviewer;
    auto obstacle = author.overspent(author.setup->limits);
    try {
        reviewer = obstacle ? std::nullopt : std::optional(draft_reviewer(ledger.board(), author));
    } catch (const Error& refusal) {
        obstacle = refusal.what();
    }
    if (!reviewer) {
        ledger.apply(author.id,
                     input::Reviewed{{0, author.setup->review.value(), {}, obstacle.value()}});
        return;
    }
    const TaskId id = actions::enqueue(ledger, std::move(*reviewer),
                                       {{}, prompt_for_reviewer(ledger.store(), author), {}});
    ledger.apply(author.id, input::AssignReviewer{id});
}

}  // namespace

void require_possible(const Board& board, const Task& author) {
    try {
        draft_reviewer(board, author);
    } catch (const Error& refusal) {
        throw Error(refusal.code(), "its reviewer could not run: {}", refusal.what());
    }
}

void advance(Ledger& ledger, const Task& author) {
    const TaskId id = std::get<status::AwaitingReview>(author.status).reviewer;
    if (id == 0) {
        return start(ledger, author);
    }
    const Task reviewer = ledger.task(id);
    if (reviewer.live()) {
        return;
    }
    Review review{id, reviewer.setup->agent};
    if (reviewer.state() == State::done && reviewer.has_summary_for_round() &&
        reviewer.summary->verdict) {
        review.verdict = reviewer.summary->verdict;
        review.text = reviewer.summary->text;
    } else {
        review.text =
            fmt::format("{} {}", task_name(id),
                        reviewer.error()                    ? "ended: " + *reviewer.error()
                        : reviewer.state() == State::closed ? "was closed"
                                                            : "ended without handing one in");
    }
    workspaces::on_task_ended(
        ledger, ledger.apply(author.id, input::Reviewed{std::move(review), reviewer.usage}));
}

void call_off(Ledger& ledger, const Task& author) {
    const auto* waiting = std::get_if<status::AwaitingReview>(&author.status);
    if (waiting != nullptr && ledger.board().live.contains(waiting->reviewer)) {
        ledger.apply(waiting->reviewer, input::Finish{EndState::closed});
    }
}

}  // namespace pastor::reviews
