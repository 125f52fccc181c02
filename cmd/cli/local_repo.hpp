#pragma once

#include "core/base/process.hpp"
#include "core/base/text.hpp"

namespace pastor::cli {

/// A repo on this computer, in which to keep a change. Nothing here touches its files or the branch
/// that is checked out. Each failure is an `Error` with the code `not_kept`.
class LocalRepo {
public:
    explicit LocalRepo(const fs::path& folder);

    const std::string& root() const { return root_; }

    /// Stores a change's commits and LFS objects, and fetches `base` first if need be.
    void take(std::string_view bundle, const std::string& base) const;

    /// `name`, or the next one that no other work has.
    std::string free_name(const std::string& name, const std::string& tip) const;

    /// Returns where the branch was before, if it existed.
    std::optional<std::string> move_forward(const std::string& branch,
                                            const std::string& tip) const;
    void move_back(const std::string& branch, const std::string& tip,
                   const std::optional<std::string>& before) const;

private:
    Captured run(Strings argv) const;
    Captured git(Strings arguments) const;
    std::optional<std::string> tip_of(const std::string& branch) const;
    bool fetch_commit(const std::string& commit) const;
    void store_lfs_objects(const std::string& commit) const;

    std::string root_;
};

}  // namespace pastor::cli
