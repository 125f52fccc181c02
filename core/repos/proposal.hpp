#pragma once

#include "core/base/files.hpp"
#include "core/protocol/repo_survey.hpp"

// How `pastor repo add` reads a project.
namespace pastor {

/// What is committed at the top of a project.
struct Project {
    /// Every name, with the text of those that say how it is built.
    StringMap files;
    /// Files such as .env that its clone has, and git ignores.
    Strings ignored = {};
};

/// Throws an `Error` unless `folder` is a git repository, or lies in one, that has a commit.
Project read_project(const fs::path& folder, const StringMap& environment);

/// `tools` are the names of the programs that the machine has.
Proposal propose(const Project& project, const Strings& tools);

}  // namespace pastor
