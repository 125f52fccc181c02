#pragma once

#include "core/store/store.hpp"

namespace pastor {

/// A task has to match every part that is given.
struct SearchFilter : TaskFilter {
    /// As a person types them: `word`, `prefix*` and `"a phrase"`.
    std::string words = {};
    /// Any of these, each a repo's whole path or its last part.
    Strings repos = {};
    /// Made then or later.
    std::optional<Time> since = {};
    /// It has finished, and its change waits for a decision.
    bool unkept = false;
    /// It comes after this task.
    std::optional<TaskId> parent = {};
};

/// The full-text index of tasks: their titles, prompts, summaries and changed paths.
///
/// Starting a task does not pay for it. Triggers note which tasks have changed, and `catch_up`
/// indexes those later. A task's repo, state and so on are indexed as made-up words, so that a
/// common word with a rare filter is as quick as either alone.
class SearchStore {
public:
    explicit SearchStore(Store& store) : store_(store), db_(*store.db_) {}

    /// Indexes up to `limit` of the tasks that have changed, the newest first.
    void catch_up(int limit);
    bool is_behind();
    std::int64_t backlog();

    /// Newest first, as of the last `catch_up`.
    std::vector<TaskId> find(const SearchFilter& filter);

    /// A deleted task's words stay in the file until the index is rewritten. This does a part of
    /// that, and says if there is more. Pass `is_first` after each deletion.
    bool compact(bool is_first);

private:
    std::string text_of(const Task& task);
    TaskId first_made_since(Time since);

    Store& store_;
    Store::Connection& db_;
};

}  // namespace pastor
