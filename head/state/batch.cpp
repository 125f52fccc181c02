#include "head/state/batch.hpp"

#include "core/base/json.hpp"

namespace pastor::actions {
namespace {

Submission with_entry(const Config& config, Submission submission, const Json& entry) {
    submission.prompt = text_at(entry, "prompt");
    read_field(entry, "description", submission.description);
    if (entry.contains("request")) {
        Json request = submission.request;
        request.merge_patch(entry["request"]);
        submission.request = request.get<Request>();
        use_named_repo(config, text_at(entry, "repo_name"), submission.request);
    }
    return submission;
}

/// Whether the flags earn that refusal with no help from a line.
bool is_fault_of_flags(const Board& board, Submission common, const Error& refusal) {
    try {
        common.prompt = "any";
        draft(board, common);
        return false;
    } catch (const Error& own) {
        return std::string_view(own.what()) == refusal.what();
    }
}

}  // namespace

TaskId submit_batch(Ledger& ledger, const Submission& common, const Json& entries,
                    const std::string& file) {
    if (entries.empty() || entries.size() > kMaxBatchTasks) {
        throw Error("too_large", "a batch has from 1 to {} tasks", kMaxBatchTasks);
    }
    std::size_t attached = 0;
    for (const Attachment& each : common.attachments) {
        attached += each.bytes.size() / 2 * entries.size();
    }
    if (attached > 8 * kMaxAttachedBytes) {
        throw Error(
            "too_large",
            "each task has its own copy of the attachments, and a batch may have {} of them",
            format_size(8 * kMaxAttachedBytes));
    }
    const TaskId first = ledger.store().last_task_id() + 1;
    std::set<std::tuple<std::optional<std::string>, std::optional<std::string>, std::string>>
        worktrees;
    for (const Json& entry : entries) {
        try {
            const Submission submission = with_entry(ledger.config(), common, entry);
            Task task = draft(ledger.board(), submission);
            if (const Request& request = task.request;
                request.branch && task.setup->containment.level == Isolation::worktree &&
                !worktrees.emplace(request.machine, request.repo, *request.branch).second) {
                throw Error("usage_error",
                            "an earlier line has the branch {} too, and two worktrees cannot share "
                            "one; give each line its own \"branch\", or leave it out",
                            clip(*request.branch, 80));
            }
            enqueue(ledger, std::move(task), submission);
        } catch (const Error& refusal) {
            const std::string place = is_fault_of_flags(ledger.board(), common, refusal)
                                          ? ""
                                          : fmt::format("{}:{}: ", file, count_at(entry, "line"));
            throw Error(refusal.code(), "{}{}; nothing was queued", place, refusal.what());
        }
    }
    return first;
}

}  // namespace pastor::actions
