#pragma once

#include <set>

#include "profiles/adapter.hpp"

namespace pastor::claude {

/// The project's instructions that Claude does not find by itself while the project's settings
/// are off. Each file is given once.
class Instructions {
public:
    /// With an `outside_ref` Claude finds none by itself.
    Instructions(const Site& site, bool outside_ref) : site_(site), outside_ref_(outside_ref) {}

    /// The repo's private notes and, when the task works in a folder of a clone, those above it.
    std::string at_start();

    /// Those of each folder between the repo's root and a file that the agent turns to.
    std::string for_file(const fs::path& file);

private:
    std::string in(const fs::path& folder, const char* name, const fs::path& within);
    const fs::path& root() const {
        return site_.instructions.empty() ? site_.workdir : site_.instructions;
    }

    const Site& site_;
    bool outside_ref_;
    std::set<fs::path> given_;
};

}  // namespace pastor::claude
