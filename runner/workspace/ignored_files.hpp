#pragma once

#include "runner/workspace/git.hpp"
#include "runner/workspace/record.hpp"

// The ignored files of the user's clone that a task gets a copy of, such as .env.
namespace pastor {

struct SourceRepo;

struct IgnoredFiles {
    struct File {
        /// From the repo's root.
        std::string path;
        /// In hexadecimal.
        std::string bytes;
        bool is_program = false;
    };

    std::vector<File> files;
    Strings warnings;
};
PASTOR_JSON(IgnoredFiles::File);
PASTOR_JSON(IgnoredFiles);

/// Those that `copy` or the clone's .worktreeinclude names. `copy` is as from `files_to_copy`.
IgnoredFiles find_ignored_files(const SourceRepo& source, const std::optional<Strings>& copy,
                                const StringMap& environment);

/// Of lines such as `export NAME="value"` or `"name": "value",`, and of a file that is one word.
void add_assigned_secrets(const fs::path& file, std::string_view text, StringMap& secrets);

/// Writes those that the checkout does not track, and saves the secrets in them for redaction.
/// Returns the warnings.
Strings place_ignored_files(const IgnoredFiles& ignored, const WorkspaceFolder& folder,
                            WorkspaceRecord& record, const Git& checkout);

StringMap copied_secrets(const WorkspaceFolder& folder);

}  // namespace pastor
