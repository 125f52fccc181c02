#pragma once

#include "core/base/process.hpp"

namespace pastor {

/// Runs git on one repository, with no hooks and no prompts.
class Git {
public:
    /// With its user's config and credentials, for talking to the user's own repo and its origin.
    static Git as_user(const fs::path& git_dir, StringMap environment);

    /// With no config but the repository's, for whatever a task has had its hands on.
    static Git bare_of_config(const fs::path& git_dir, const StringMap& environment);

    /// The same git, but unable to start any program, or to write outside `writable`.
    Git sealed(const fs::path& writable) const;
    Git with(const std::string& variable, const std::string& value) const;
    Git in(const fs::path& work_tree) const;
    Git reading(const Fd& input) const;

    Captured attempt(const Strings& arguments, std::size_t limit = 64 << 20) const;

    /// Its output, trimmed. Throws an `Error` with git's last words if it fails.
    std::string operator()(const Strings& arguments) const;

    /// Its output, trimmed; nothing if it fails.
    std::optional<std::string> ask(const Strings& arguments) const;
    /// For output of any size. Returns whether it succeeded.
    bool write_to(int output, const Strings& arguments) const;

private:
    Spawn request_;
};

/// Settings such as `user.name` as the text of a config file.
std::string git_config_text(const StringMap& settings);

/// Makes a repository with nothing in it, which borrows the objects of `alternates`. `like` is a
/// commit id, for the kind of hash.
void make_repository(const fs::path& git_dir, const Strings& alternates, std::string_view like,
                     bool bare);

}  // namespace pastor
