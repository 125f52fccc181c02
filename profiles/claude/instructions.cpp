#include "profiles/claude/instructions.hpp"

#include <fmt/core.h>

namespace pastor::claude {
namespace {

constexpr std::size_t kMaxInstructionBytes = 1 << 20;

}  // namespace

std::string Instructions::at_start() {
    std::error_code ignored;
    const fs::path workdir = fs::canonical(site_.workdir, ignored);
    std::string text = in(workdir, "CLAUDE.local.md", workdir);
    std::string above;
    for (fs::path folder = workdir; !fs::exists(folder / ".git", ignored);) {
        if (!folder.has_relative_path()) {
            return text;
        }
        folder = folder.parent_path();
        above.insert(0, in(folder, "CLAUDE.md", folder));
    }
    return above + text;
}

std::string Instructions::for_file(const fs::path& file) {
    std::string text;
    std::error_code ignored;
    for (fs::path folder = file.parent_path();
         folder.is_absolute() && lies_within(folder, site_.workdir) &&
         !fs::equivalent(folder, site_.workdir, ignored) && folder.has_relative_path();
         folder = folder.parent_path()) {
        text.insert(0, in(folder, "CLAUDE.md", site_.workdir));
    }
    return text;
}

std::string Instructions::in(const fs::path& folder, const char* name, const fs::path& root) {
    const fs::path file = folder / name;
    std::error_code ignored;
    if (!fs::is_regular_file(file, ignored) ||
        fs::file_size(file, ignored) > kMaxInstructionBytes || !lies_within(file, root) ||
        !given_.insert(file).second) {
        return "";
    }
    return fmt::format("The project's instructions in {}:\n{}\n", file.string(),
                       read_file(file, kMaxInstructionBytes).value_or(""));
}

}  // namespace pastor::claude
