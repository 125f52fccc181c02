#pragma once

#include <set>

#include "runner/guard/repo_inspector.hpp"

namespace pastor {

/// In read-only mode a program starts only if it is known to only read, an allow names it, or git
/// needs it. So an allowed command cannot be made to run another.
class ReadOnlyStarts {
public:
    ReadOnlyStarts(const Plan& plan, const RoundContext& context, const GitHelpers& helpers)
        : plan_(plan), context_(context), helpers_(helpers) {}

    /// The programs that it has to recognise.
    Strings programs() const;

    /// `below_git` says that git started it, and `granted` that a person approved these very words.
    std::optional<std::string> objection(Start& start, bool below_git, bool granted);

private:
    bool sets_up_confinement(Start& start);
    bool serves_git(Start& start);
    std::optional<std::string> objection_to(const Executable& executable, const std::string& called,
                                            Start& start) const;
    std::optional<std::string> injected_library(Start& start) const;

    const Plan& plan_;
    const RoundContext& context_;
    const GitHelpers& helpers_;
    /// Each process that became `confine`, and whether it has started its shell.
    std::map<ProcessIdentity, bool> confined_;
    std::set<ProcessIdentity> helpers_running_;
};

}  // namespace pastor
