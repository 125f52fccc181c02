#pragma once

#include <set>

#include "profiles/adapter.hpp"

namespace pastor::claude {

/// The project's instructions that Claude does not find by itself while the project's settings
/// are off. Each file is given once.
class Instructions {
public:
    explicit Instructions(const Site& site) : site_(site) {}

    /// The repo's private notes and, when the task works in a folder of a clone, those above it.
    std::string at_start();

    /// Those of each folder between the repo's root and a file that the agent turns to.
    std::string for_file(const fs::path& file);

private:
    std::string in(const fs::path& folder, const char* name, const fs::path& root);

    const Site& site_;
    std::set<fs::path> given_;
};

}  // namespace pastor::claude
