#include "connectors/forge/push_rules.hpp"

#include <set>

#include "connectors/forge/ci_files.hpp"
#include "core/tasks/commit_message.hpp"

namespace pastor::connectors {
namespace {

/// `git log` with these options, of the commits that the forge lacks.
std::string log_of_new(const Mirror& mirror, const NewCommits& commits, Strings options) {
    options.insert(options.begin(), "log");
    options.insert(options.end(), {commits.tip, "^" + Mirror::ref_of(commits.base_branch)});
    if (!commits.branch.empty()) {
        options.push_back("^" + Mirror::ref_of(commits.branch));
    }
    return mirror.read(options);
}

/// Each path, with its old and its new content.
using Differences = std::set<std::pair<std::string, std::string>>;

/// What merging `tip` into the base would change.
Differences differences(const Mirror& mirror, const std::string& base_branch,
                        const std::string& tip) {
    const Strings fields = split(mirror.read({"diff", "-z", "--raw", "--no-abbrev", "--no-renames",
                                              Mirror::ref_of(base_branch) + "..." + tip}),
                                 '\0');
    Differences found;
    for (std::size_t at = 0; at + 1 < fields.size(); at += 2) {
        found.emplace(fields[at + 1], fields[at]);
    }
    return found;
}

}  // namespace

std::optional<std::string> changed_ci_file(const Mirror& mirror, const NewCommits& commits) {
    Strings paths = split(
        log_of_new(mirror, commits, {"-z", "--name-only", "--no-renames", "--format="}), '\0');
    // A merge may change what neither of its parents did.
    const auto before = commits.branch.empty() ? Differences{}
                                               : differences(mirror, commits.base_branch,
                                                             Mirror::ref_of(commits.branch));
    for (const auto& difference : differences(mirror, commits.base_branch, commits.tip)) {
        if (!before.contains(difference)) {
            paths.push_back(difference.first);
        }
    }
    const auto found = std::find_if(paths.begin(), paths.end(), is_ci_file);
    return found != paths.end() ? std::optional(*found) : std::nullopt;
}

std::optional<std::string> command_in_message(const Mirror& mirror, const NewCommits& commits,
                                              std::int64_t own_issue) {
    return command_in(log_of_new(mirror, commits, {"--format=%B"}), own_issue);
}

std::optional<std::string> unresolved_file(const Mirror& mirror, const NewCommits& commits) {
    if (log_of_new(mirror, commits, {"--merges", "--format=%H"}).empty()) {
        return std::nullopt;
    }
    const Strings paths =
        split(mirror.read({"diff", "-z", "--name-only", "-G^(<{7}|>{7}) ",
                           Mirror::ref_of(commits.base_branch) + "..." + commits.tip}),
              '\0');
    return paths.empty() ? std::nullopt : std::optional(paths[0]);
}

}  // namespace pastor::connectors
