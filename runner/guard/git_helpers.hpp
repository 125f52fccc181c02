#pragma once

#include "runner/guard/programs.hpp"

namespace pastor {

/// The programs that git starts because the repo was set up so, as that stood when the round
/// began. Anything that arguments, the environment or a later edit choose is not among them.
class GitHelpers {
public:
    GitHelpers() = default;
    /// `config` is the output of `git config --list -z`; `environment` is the task's own.
    GitHelpers(std::string_view config, const StringMap& environment);

    /// Has ssh open no socket for later connections to share, which it could not write in read-only
    /// mode. Returns the variables that tell git so.
    StringMap keep_ssh_from_sharing();

    /// The programs that the config names.
    Strings programs() const;

    /// Whether it is ssh or a credential helper, just as git runs it for one of the repo's
    /// remotes. `pushing` says that the git above it is a push.
    bool is_transport(const Executable& executable, bool pushing) const;

    /// Whether it is a filter or the like, or the shell that git runs any configured helper with.
    bool is_configured(const Executable& executable) const;

    /// Whether it is a part of git that a reading command or a fetch needs.
    bool is_part_of_git(const Executable& executable) const;

private:
    struct Helper {
        std::string line;
        /// Empty if the line is more than one plain command.
        Strings words;
    };

    Helper helper_of(const std::string& line) const;
    void add_credential_helper(const std::string& value);
    bool is_ssh_to_remote(const Executable& executable, bool pushing) const;

    std::string home_;
    Strings urls_;
    Helper ssh_{"ssh", {"ssh"}};
    std::vector<Helper> credential_helpers_;
    std::vector<Helper> filters_;
};

}  // namespace pastor
