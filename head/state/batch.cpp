#include "head/state/batch.hpp"

#include <fmt/core.h>

#include "core/base/error.hpp"
#include "core/base/json.hpp"
#include "core/protocol/frames.hpp"
#include "head/state/batch_order.hpp"
#include "head/state/chains.hpp"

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
    Strings& checks = submission.request.layer.check;
    checks = joined_without_repeats(checks, entry.value("check", Strings{}));
    return submission;
}

/// Whether the flags earn that refusal with no help from a line.
bool is_fault_of_flags(Ledger& ledger, Submission common, const Error& refusal) {
    try {
        common.prompt = "any";
        chains::link(ledger, common);
        draft(ledger.board(), common);
        return false;
    } catch (const Error& own) {
        return std::string_view(own.what()) == refusal.what();
    }
}

void require_room_for_copies(const Submission& common, std::size_t count) {
    if (count == 0 || count > kMaxBatchTasks) {
        throw Error("too_large", "a batch has from 1 to {} tasks", kMaxBatchTasks);
    }
    std::size_t attached = 0;
    for (const Attachment& each : common.attachments) {
        attached += each.bytes.size() / 2 * count;
    }
    if (attached > 8 * kMaxAttachedBytes) {
        throw Error(
            "too_large",
            "each task has its own copy of the attachments, and a batch may have {} of them",
            format_size(8 * kMaxAttachedBytes));
    }
}

void give_workspace(Request& request) {
    request.layer.isolation =
        std::max(Isolation::worktree, request.layer.isolation.value_or(Isolation::none));
}

/// Drafts the tasks of a batch, each parent before its children, which inherit from it.
class BatchDrafts {
public:
    BatchDrafts(Ledger& ledger, const Submission& common, const BatchOrder& order)
        : ledger_(ledger), common_(common), order_(order), drafts_(order.lines.size()) {}

    void add(std::size_t index, const Json& entry) {
        const BatchOrder::Line& line = order_.lines[index];
        Submission submission = with_entry(ledger_.config(), common_, entry);
        const auto from = line.from ? line.from : common_.from;
        const bool is_from_line = from && *from >= order_.first;
        submission.from = is_from_line ? std::nullopt : from;
        std::copy_if(line.after.begin(), line.after.end(), std::back_inserter(submission.after),
                     [&](TaskId id) { return id < order_.first; });
        chains::link(ledger_, submission);
        if (is_from_line) {
            chains::inherit(ledger_.config(), drafts_[*from - order_.first], submission);
        }
        submission.from = from;
        submission.after.insert(submission.after.end(), line.after.begin(), line.after.end());
        Task task = draft(ledger_.board(), submission);
        if (line.hands_over && task.setup->containment.level == Isolation::none &&
            task.setup->mode != Mode::read_only) {
            give_workspace(submission.request);
            task = draft(ledger_.board(), submission);
        }
        require_own_branch(task);
        task.id = order_.first + static_cast<TaskId>(index);
        drafts_[index] = std::move(task);
    }

    Task take(std::size_t index) { return std::move(drafts_[index]); }

private:
    void require_own_branch(const Task& task) {
        if (const Request& request = *task.request;
            request.branch && task.setup->containment.level == Isolation::worktree &&
            !worktrees_.emplace(request.machine, request.repo, *request.branch).second) {
            throw Error("usage_error",
                        "an earlier line has the branch {} too, and two worktrees cannot share "
                        "one; give each line its own \"branch\", or leave it out",
                        clip(*request.branch, 80));
        }
    }

    Ledger& ledger_;
    const Submission& common_;
    const BatchOrder& order_;
    std::vector<Task> drafts_;
    std::set<std::tuple<std::optional<std::string>, std::optional<std::string>, std::string>>
        worktrees_;
};

}  // namespace

TaskId submit_batch(Ledger& ledger, const Submission& common, const Json& entries,
                    const std::string& file) {
    require_room_for_copies(common, entries.size());
    const BatchOrder order = order_batch(entries, ledger.store().last_task_id() + 1, file);
    BatchDrafts drafts(ledger, common, order);
    for (const std::size_t index : order.parents_first) {
        try {
            drafts.add(index, entries[index]);
        } catch (const Error& refusal) {
            const std::string place =
                is_fault_of_flags(ledger, common, refusal)
                    ? ""
                    : fmt::format("{}:{}: ", file, count_at(entries[index], "line"));
            throw Error(refusal.code(), "{}{}; nothing was queued", place, refusal.what());
        }
    }
    Submission stored = common;
    for (std::size_t index = 0; index < entries.size(); ++index) {
        stored.prompt = text_at(entries[index], "prompt");
        enqueue(ledger, drafts.take(index), stored);
    }
    return order.first;
}

TaskId submit_spread(Ledger& ledger, const Submission& common, const Spread& spread) {
    if (spread.tries < 0 || spread.tries > kMostTries) {
        throw Error("usage_error", "--tries is a number from 1 to {}", kMostTries);
    }
    const auto each = static_cast<std::size_t>(std::max(spread.tries, 1));
    if (std::max(spread.agents.size(), spread.models.size()) > each) {
        throw Error("usage_error", "several agents or models need as many --tries");
    }
    if (spread.tries > 1 && common.request.branch) {
        throw Error("usage_error",
                    "tries cannot share a branch; name it when you keep one, with `pastor task "
                    "keep --branch`");
    }
    const std::size_t repos = std::max<std::size_t>(spread.repos_and_names.size(), 1);
    require_room_for_copies(common, repos * each);
    const TaskId first = ledger.store().last_task_id() + 1;
    for (std::size_t at = 0; at < repos * each; ++at) {
        Submission submission = common;
        Request& request = submission.request;
        if (!spread.repos_and_names.empty()) {
            const auto& [repo, name] = spread.repos_and_names[at / each];
            request.repo = repo;
            use_named_repo(ledger.config(), name, request);
        }
        if (!spread.agents.empty()) {
            request.layer.agent = spread.agents[at % each % spread.agents.size()];
        }
        if (!spread.models.empty()) {
            request.layer.model = spread.models[at % each % spread.models.size()];
        }
        if (spread.tries > 0 || repos > 1) {
            give_workspace(request);
        }
        chains::link(ledger, submission);
        Task task = draft(ledger.board(), submission);
        if (const TaskId own_first = first + static_cast<TaskId>(at - at % each);
            spread.tries > 0) {
            task.tries = FanOut{own_first, own_first + spread.tries - 1};
        }
        enqueue(ledger, std::move(task), submission);
    }
    return first;
}

}  // namespace pastor::actions
