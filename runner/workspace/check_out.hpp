#pragma once

#include "core/protocol/plan.hpp"
#include "runner/workspace/starting_point.hpp"

namespace pastor {

/// The workspace that an earlier round left, now in use by this plan.
std::optional<WorkspaceRecord> reopen_workspace(const WorkspaceFolder& folder, const Plan& plan,
                                                const StringMap& environment);

/// A task's workspace while it is being made. Unless it is finished, it is removed again.
class NewWorkspace {
public:
    /// `environment` is the login's, with its credentials, since fetching is done here.
    NewWorkspace(WorkspaceFolder folder, const Plan& plan, const StringMap& environment);
    NewWorkspace(const NewWorkspace&) = delete;
    NewWorkspace& operator=(const NewWorkspace&) = delete;
    ~NewWorkspace();

    /// Makes the worktree or the clone, with no files in it yet.
    void make_git_folder();

    const WorkspaceFolder& folder() const { return folder_; }
    WorkspaceRecord& record() { return record_; }
    const SourceRepo& source() const { return source_.value(); }
    Strings& warnings() { return warnings_; }

    /// On pastor's own repository, with no filter.
    Git objects() const;
    /// On the checkout, with the filters that it is to have.
    Git files() const { return files_of(record_); }

    void check_out_files() { check_out(record_); }

    /// Makes another clone, with the files of `commit`, at a path as long as the checkout's.
    WorkspaceRecord make_scratch_clone(const std::string& commit);

    WorkspaceRecord finish();

private:
    void make_own_repository();
    void add_worktree();
    void make_plain_folder();
    void start_at_change();
    void begin_merge(const std::string& commit) const;
    Git files_of(const WorkspaceRecord& record) const;
    void check_out(const WorkspaceRecord& record);
    void copy_instructions() const;

    WorkspaceFolder folder_;
    const Plan& plan_;
    const StringMap& environment_;
    WorkspaceRecord record_;
    std::optional<SourceRepo> source_;
    StartingPoint start_;
    Strings warnings_;
    bool is_finished_ = false;
};

}  // namespace pastor
