#pragma once

#include <memory>

#include "core/base/process.hpp"

namespace pastor {

/// Runs git on one repository, with no hooks and no prompts.
class Git {
public:
    /// With its user's config and credentials, for talking to the user's own repo and its remote.
    static Git as_user(const fs::path& git_dir, StringMap environment);

    /// With no config but the repository's, for whatever a task has had its hands on.
    static Git without_user_config(const fs::path& git_dir, const StringMap& environment);

    /// The same git, but unable to start any program, or to write outside `writable`.
    Git sealed(const fs::path& writable) const;
    Git with(const std::string& variable, const std::string& value) const;
    Git setting(const std::string& key, const std::string& value) const;
    /// With this file in place of the system's and the user's config.
    Git configured_by(const fs::path& file) const;

    /// Before 2.32, git ignores GIT_CONFIG_GLOBAL; before 2.31, GIT_CONFIG_COUNT too.
    bool ignores_config_variables() const;
    Git in(const fs::path& work_tree) const;
    Git reading(const Fd& input) const;
    Git reading(std::string_view input) const;
    /// With a NUL after each, for a command that is given `-z`.
    Git reading_list(const Strings& items) const;
    /// What it commits is on disk when it returns.
    Git durably() const;
    Git within(std::chrono::seconds timeout) const;

    Captured attempt(const Strings& arguments, std::size_t limit = 256 << 20) const;
    /// Throws an `Error` with git's last words if it fails.
    Captured require(const Strings& arguments) const;

    /// Its output, trimmed. Throws as `require` does.
    std::string operator()(const Strings& arguments) const;
    /// The same for a command that is given `-z`.
    Strings list(const Strings& arguments) const;

    /// Its output, trimmed; nothing if it fails.
    std::optional<std::string> ask(const Strings& arguments) const;
    /// The commit that `name` stands for.
    std::optional<std::string> commit(const std::string& name) const;
    /// For output of any size. Throws as `require` does.
    void write_to(int output, const Strings& arguments) const;

private:
    Spawn request_;
    std::shared_ptr<Fd> input_;
    std::chrono::seconds timeout_ = std::chrono::minutes(20);
};

/// The system's first, since a task may be able to replace one in its user's home.
std::optional<fs::path> find_git(const StringMap& environment);

/// Settings such as `user.name` as the text of a config file.
std::string git_config_text(const StringMap& settings);

/// Makes a repository with nothing in it, which borrows the objects of `alternates`. `like` is a
/// commit id, for the kind of hash.
void make_repository(const fs::path& git_dir, const Strings& alternates, std::string_view like,
                     bool bare);

/// Returns a commit of that tree, for pastor's own use. `parent` may be empty.
std::string commit_as_pastor(const Git& git, const std::string& tree, const char* message,
                             const std::string& parent = {});

/// The line of a .gitignore at the root that names this path and no other.
std::string ignore_pattern_for(std::string_view path);

void copy_shallow_list(const fs::path& from, const fs::path& to);

/// Keeps pastor's other processes from changing this repository's refs while the result lives.
Fd lock_repository(const fs::path& git_dir);

}  // namespace pastor
