#pragma once

#include "head/state/ledger.hpp"

// How a task comes to be. Each function checks first and throws an `Error`, then changes.
namespace pastor::actions {

struct Submission {
    Request request;
    std::string prompt;
    std::optional<std::string> description;
    std::optional<TaskId> retry_of = {};
    /// For a job's task.
    std::string job{kManualJob};
    std::optional<Source> source = {};
    std::string title = {};
    /// The person who asked for it, if one did.
    std::optional<std::string> by = {};
    std::vector<Attachment> attachments = {};
    /// With these it has to pass through `chains::link`, which also fills in `inherited`.
    std::vector<TaskId> after = {};
    std::optional<TaskId> from = {};
    Lists inherited = {};

    /// `after` and `from`, each once.
    std::vector<TaskId> parents() const;
};

/// A checked task that has no id yet and is stored nowhere.
Task draft(const Board& board, const Submission& submission);

/// Gives a draft its id, and queues it.
TaskId enqueue(Ledger& ledger, Task task, const Submission& submission);

TaskId submit(Ledger& ledger, const Submission& submission);

/// One copy for each machine of the flock that has the tags. `for_task` gives each its submission.
FanOut submit_to_each(Ledger& ledger, const std::function<Submission(TaskId)>& for_task);

/// Points the request at the repo of that table, if there is one.
void use_named_repo(const Config& config, const std::optional<std::string>& name, Request& request);

std::vector<Attachment> attachments_of(Store& store, TaskId id);

void check_prompt(const std::string& prompt);

/// A repo's path as it is stored and compared: as typed, less any slashes at its end.
std::string repo_key(std::string repo);

}  // namespace pastor::actions
