#pragma once

#include "runner/workspace/settings.hpp"

// Reading a commit's files with no checkout, in a time that a large repo adds little to.
namespace pastor {

/// Git on a repository of pastor's own, with each of the user's filters turned off.
Git unfiltered_git(const fs::path& own, const GitSettings& users, const StringMap& environment);

/// An entry "MODE ID\tPATH" for each file of the commit that one of the pathspecs names.
Strings files_in_commit(const Git& git, const std::string& commit, const Strings& pathspecs);

/// Writes those files below `folder`.
void export_files(const Git& git, const std::string& commit, const Strings& pathspecs,
                  const fs::path& folder);

}  // namespace pastor
