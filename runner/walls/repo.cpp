#include "runner/walls/repo.hpp"

namespace pastor {
namespace {

/// The folder that a file such as `.git` or `commondir` points to; else `otherwise`.
fs::path pointed_to(const fs::path& file, std::string_view label, const fs::path& otherwise) {
    const std::string text = fs::is_regular_file(file) ? read_file(file, 1 << 20).value_or("") : "";
    return !text.empty() && text.starts_with(label)
               ? file.parent_path() / trim(text.substr(label.size()))
               : otherwise;
}

}  // namespace

std::optional<fs::path> repo_root_of(fs::path folder) {
    for (std::error_code ignored; !fs::exists(folder / ".git", ignored);
         folder = folder.parent_path()) {
        if (!folder.has_relative_path()) {
            return std::nullopt;
        }
    }
    return folder;
}

std::optional<Repo> repo_of(const Plan& plan, const RoundContext& context) {
    const auto root = plan.repo ? repo_root_of(fs::canonical(context.workdir)) : std::nullopt;
    if (!root) {
        return std::nullopt;
    }
    // An earlier round could have written any of these pointers, so each must be pointed back at.
    std::error_code absent;
    const fs::path entry = *root / ".git";
    const fs::path own = fs::weakly_canonical(pointed_to(entry, "gitdir:", entry));
    if (fs::equivalent(pointed_to(own / "gitdir", "", ""), entry, absent) &&
        own.parent_path().filename() == "worktrees" && !begins_with(own, *root)) {
        return Repo{*root, own, own.parent_path().parent_path()};
    }
    const auto modules = own.native().find("/.git/modules/");
    const bool is_submodule =
        modules != std::string::npos && begins_with(*root, own.native().substr(0, modules));
    return begins_with(own, *root) || is_submodule ? std::optional(Repo{*root, own, own})
                                                   : std::nullopt;
}

}  // namespace pastor
