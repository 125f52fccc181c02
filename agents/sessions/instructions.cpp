#include "agents/sessions/instructions.hpp"

#include <fmt/core.h>

namespace pastor {
namespace {

constexpr std::size_t kMaxInstructionBytes = 1 << 20;

}  // namespace

std::string Instructions::here(const char* name) {
    const fs::path workdir = fs::canonical(root());
    return in(workdir, name, workdir);
}

std::string Instructions::above() {
    std::string text;
    std::error_code ignored;
    for (fs::path folder = fs::canonical(root()); !fs::exists(folder / ".git", ignored);) {
        if (!folder.has_relative_path()) {
            return "";
        }
        folder = folder.parent_path();
        text.insert(0, in(folder, name_, folder));
    }
    return text;
}

std::string Instructions::for_file(const fs::path& file) {
    std::string text;
    for (fs::path folder = file.lexically_normal().parent_path();
         begins_with(folder.parent_path(), context_.workdir); folder = folder.parent_path()) {
        text.insert(0, in(root() / folder.lexically_relative(context_.workdir), name_, root()));
    }
    return text;
}

std::string Instructions::in(const fs::path& folder, const char* name, const fs::path& within) {
    const fs::path file = folder / name;
    std::error_code ignored;
    if (!fs::is_regular_file(file, ignored) ||
        fs::file_size(file, ignored) > kMaxInstructionBytes || !lies_within(file, within) ||
        !given_.insert(fs::canonical(file, ignored)).second) {
        return "";
    }
    return fmt::format(
        "The project's instructions in {}:\n{}\n",
        (context_.workdir / file.lexically_relative(root())).lexically_normal().string(),
        read_file(file, kMaxInstructionBytes).value_or(""));
}

}  // namespace pastor
