#pragma once

#include "core/base/files.hpp"
#include "core/base/text.hpp"

namespace pastor {

/// Which tools a round has, and where their user has them keep things.
class ToolSettings {
public:
    /// Only the user's own variables and files choose a folder, and never the repo's.
    ToolSettings(const StringMap& environment, const fs::path& workdir);

    /// The path that "$NAME/rest" means, by the variable, a settings file or the tool's default.
    /// Empty if none of them gives an absolute one.
    fs::path expand(std::string_view pattern) const;

    /// Whether the user has set it.
    bool is_set(const std::string& name) const { return values_.contains(name); }

    /// Each takes names with spaces between, and says whether any is there.
    bool has_program(std::string_view names) const;
    bool repo_has(std::string_view files) const;
    /// Whether one of the repo's `files` has `text` in it.
    bool repo_says(std::string_view files, std::string_view text) const;

private:
    void read_settings(const fs::path& file, const StringMap& names);

    StringMap values_;
    /// The task's folder, and those above it in its repo.
    std::vector<fs::path> project_;
};

}  // namespace pastor
