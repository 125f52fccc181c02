#pragma once

#include "core/base/process.hpp"
#include "core/tasks/destination.hpp"

namespace pastor::connectors {

/// The head's own bare copy of a repository on a forge. It has no files, and so nothing of a
/// task's to run.
class Mirror {
public:
    /// Brings every branch up to date. No other process uses it while this lives.
    Mirror(const ForgeRepo& repo, const std::string& token);

    const std::string& url() const { return url_; }
    static std::string ref_of(const std::string& branch) { return "refs/forge/" + branch; }

    /// Whether the forge gave the commit or ref, which is then `FETCH_HEAD`.
    bool fetch(const std::string& what) const;
    /// Adds the bundle's objects, and returns the commit of each of its refs.
    StringMap unbundle(std::string_view bundle) const;
    /// Of all that `tips` have and `known` lacks.
    std::string bundle(const Strings& tips, const std::string& known) const;

    /// Never with force.
    void push(const std::string& commit, const std::string& branch) const;

    /// Whether `commit` is `history` or lies behind it. False if either is missing.
    bool holds(const std::string& history, const std::string& commit) const;
    std::optional<std::string> tip_of(const std::string& branch) const;
    /// Nothing if this git is too old to tell.
    std::optional<bool> would_conflict(const std::string& ours, const std::string& theirs) const;
    /// The tip of each branch that holds the commit.
    StringMap branches_with(const std::string& commit) const;

    /// What git prints; nothing if it fails.
    std::optional<std::string> ask(const Strings& arguments) const;
    /// What git prints. Throws if it fails.
    std::string read(const Strings& arguments, std::string_view input = {}) const;

private:
    Captured git(const Strings& arguments, std::string_view input = {}) const;

    std::string url_;
    fs::path folder_;
    StringMap environment_;
    Fd lock_;
};

}  // namespace pastor::connectors
