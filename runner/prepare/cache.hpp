#pragma once

#include "core/base/files.hpp"
#include "core/protocol/repo_survey.hpp"

namespace pastor {

/// A checkout with its set-up done. No task ever writes to it.
struct PreparedCopy {
    fs::path path;

    fs::path tree() const { return path / "tree"; }
    fs::path index() const { return path / "index"; }
    /// The folders that the set-up made in a sandbox's home.
    fs::path home() const { return path / "home"; }
    /// The hooks that it installed.
    fs::path hooks() const { return path / "hooks"; }
    /// The files and links that name the place where it was made, with a NUL after each.
    fs::path relocations() const { return path / "relocations"; }
    /// Written last, so a folder without it is half made.
    fs::path manifest() const { return path / "manifest.json"; }
    /// An empty file for each workspace that it lies beneath.
    fs::path users() const { return path / "users"; }
};

struct PreparedManifest {
    CacheEntry about;
    /// The folder that held the checkout while it was set up.
    std::string made_in;
    std::int64_t files = 0;
    /// As in `WorkspaceRecord`.
    Strings made;
    Strings made_paths;
    std::int64_t made_at = 0;
    std::string hooks_path;
    Strings warnings;
};
PASTOR_JSON(PreparedManifest);

std::optional<PreparedManifest> load_manifest(const PreparedCopy& folder);

/// A machine's prepared copies, by key. All of its heads and tasks share them.
class PreparedCache {
public:
    /// While it lives, nobody else makes or removes the folder.
    struct Lock {
        PreparedCopy folder;
        Fd descriptor;
        /// If not, the folder is empty, and the holder is to fill it.
        bool is_made = false;
    };

    /// `work` holds the workspaces too.
    explicit PreparedCache(const fs::path& work) : work_(work), root_(work / "prepared") {}

    PreparedCopy folder_of(const std::string& key) const { return {root_ / key}; }
    bool has(const std::string& key) const { return fs::exists(folder_of(key).manifest()); }

    /// Nothing while another process is making or removing it.
    std::optional<Lock> try_lock(const std::string& key) const;

    /// The most recently used first. An empty `repo` stands for all.
    std::vector<CacheEntry> list(const std::string& repo) const;

    /// Removes those that nothing uses, and lists all that there were.
    std::vector<CacheEntry> clean(const std::string& repo) const;

    /// Removes the least recently used until the rest fit, or are all in use. Returns what is left.
    std::int64_t shrink_to(std::int64_t bytes) const;

private:
    int count_users(const PreparedCopy& folder) const;
    bool try_remove(const std::string& key) const;

    fs::path work_;
    fs::path root_;
};

}  // namespace pastor
