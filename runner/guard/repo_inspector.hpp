#pragma once

#include "agents/adapter.hpp"
#include "profiles/commands/context.hpp"
#include "runner/guard/git_helpers.hpp"
#include "runner/guard/start.hpp"

namespace pastor {

/// Inspects files and git for the judge, and remembers how the repo stood before the round began.
class RepoInspector {
public:
    RepoInspector(const Plan& plan, const RoundContext& context);

    /// The result is valid for as long as `start` is.
    CommandContext context_of(Start& start) const;

    /// For a command that `agent` has yet to start.
    CommandContext context_at(const fs::path& cwd, pid_t agent) const;

    /// To add to the task's environment.
    const StringMap& variables() const { return variables_; }
    const GitHelpers& git_helpers() const { return helpers_; }

private:
    /// With `asker`, a process of the task, git reads the config that the task has.
    std::optional<std::string> ask_git(const Strings& arguments, const StringMap& environment,
                                       const fs::path& cwd, std::optional<pid_t> asker = {}) const;

    const RoundContext& context_;
    fs::path workspace_;
    fs::path home_;
    Time task_began_;
    bool has_git_copies_;
    std::optional<fs::path> git_;
    Strings earlier_commits_;
    GitHelpers helpers_;
    StringMap variables_;
};

}  // namespace pastor
