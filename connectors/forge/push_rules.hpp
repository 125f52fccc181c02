#pragma once

#include "connectors/forge/mirror.hpp"

// What a push must not do unless a person has read it. Each goes by the commits themselves, and not
// by what a machine said of them.
namespace pastor::connectors {

struct NewCommits {
    std::string tip;
    /// The branch that they are meant for in the end.
    std::string base_branch;
    /// A branch that has some of them already; or empty.
    std::string branch = {};
};

std::optional<std::string> changed_ci_file(const Mirror& mirror, const NewCommits& commits);

/// As `command_in`, for each commit's message.
std::optional<std::string> command_in_message(const Mirror& mirror, const NewCommits& commits,
                                              std::int64_t own_issue);

/// A file in which a merge has left its markers.
std::optional<std::string> unresolved_file(const Mirror& mirror, const NewCommits& commits);

}  // namespace pastor::connectors
