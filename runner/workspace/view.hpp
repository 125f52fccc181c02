#pragma once

#include "runner/workspace/overlay.hpp"
#include "runner/workspace/record.hpp"
#include "runner/workspace/settings.hpp"
#include "runner/workspace/task_repo.hpp"

namespace pastor {

/// A scratch repository through which pastor reads a workspace. It sees the task's objects, and
/// has the user's settings. Of the task's own it takes only those that can start no program.
class View {
public:
    /// Only `whole` needs the task's processes gone, and any other view of it closed.
    enum class Scope { whole, while_running, collected_only };

    /// `memory` is the task's own limit, if it has one.
    View(const WorkspaceFolder& folder, const StringMap& environment,
         std::optional<std::int64_t> memory, Scope scope = Scope::whole);
    View(const View&) = delete;
    View& operator=(const View&) = delete;
    ~View();

    const WorkspaceFolder& folder() const { return folder_; }
    const WorkspaceRecord& record() const { return record_; }
    const StringMap& environment() const { return environment_; }
    const GitSettings& users() const { return users_; }
    const fs::path& path() const { return path_; }

    /// Nothing if the task has no repo, or if its git folder cannot be relied on.
    const std::optional<TaskRepo>& task_repo() const { return task_repo_; }
    /// The commit that is checked out there.
    const std::optional<std::string>& head() const { return head_; }
    bool is_sparse() const { return is_sparse_; }

    /// On the view alone, on the view with the checkout's files, and on pastor's own repository.
    Git objects() const;
    Git files() const;
    Git own() const;

    /// Past this size git streams a file, and does not compare its lines.
    std::int64_t big_file_bytes() const;

private:
    void find_task_repo();
    GitSettings tasks_settings() const;
    fs::path as_task_sees(const fs::path& folder, const fs::path& file) const;
    bool may_read(const fs::path& file) const;
    void configure();
    Git bounded(const Git& git) const;

    const WorkspaceFolder& folder_;
    WorkspaceRecord record_;
    std::optional<Overlay> overlay_;
    const StringMap& environment_;
    std::optional<std::int64_t> memory_;
    fs::path path_;
    GitSettings users_;
    std::optional<TaskRepo> task_repo_;
    std::optional<std::string> head_;
    bool is_sparse_ = false;
    bool has_filters_ = false;
};

}  // namespace pastor
