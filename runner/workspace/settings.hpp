#pragma once

#include <functional>

#include "runner/workspace/git.hpp"

namespace pastor {

/// Git's config as a value: keys and values in the order that git reads them.
struct GitSettings {
    std::vector<std::pair<std::string, std::string>> entries;

    /// All that `git` reads from files, with every include followed. What says how one repository
    /// is laid out is left out, so that the rest holds for another.
    static GitSettings of(const Git& git);
    static GitSettings in_file(const fs::path& file, const StringMap& environment);
    /// From the output of `git config --list -z`, or of `--get-regexp`.
    static GitSettings parse(const Strings& listing);

    /// The last one, or "".
    std::string value(std::string_view key) const;
    Strings values(std::string_view key) const;
    bool is_on(std::string_view key) const;
    /// Such as the names of the remotes.
    Strings subsections(std::string_view section) const;

    GitSettings only(const std::function<bool(const std::string& key)>& wanted) const;
    void add(const GitSettings& later);
    void add(std::string key, std::string value);

    /// As a config file.
    std::string text() const;
};

/// Whether the key says how a file becomes a blob, and names no program, path or secret.
bool is_about_content(const std::string& key);

/// The user's own list for "core.excludesfile" or "core.attributesfile", named so that git finds it
/// with no home.
std::string personal_file(const GitSettings& settings, const std::string& key,
                          const StringMap& environment);

/// The user's name and address.
StringMap identity_in(const GitSettings& settings);

/// In a repository of pastor's own: the user's git config, as it was before the task could write.
inline fs::path users_settings(const fs::path& repository) { return repository / "users-config"; }

/// Git on that repository, with the user's settings for reaching the remote.
Git own_git(const fs::path& own, const StringMap& environment);

}  // namespace pastor
