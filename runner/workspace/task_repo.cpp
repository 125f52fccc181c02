#include "runner/workspace/task_repo.hpp"

#include <array>

namespace pastor {

TaskRepo::TaskRepo(const fs::path& git_dir, const fs::path& work_tree, const StringMap& environment)
    : git_(Git::without_user_config(git_dir, environment).in(work_tree).sealed("/dev/null")) {}

TaskRepo::History TaskRepo::history() const {
    constexpr std::array kMakers{"commit", "cherry-pick", "revert", "merge",
                                 "rebase", "am",          "pull"};
    History history;
    // The newest comes first.
    Strings lines = split(
        git_.ask({"log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs", "HEAD", "--"})
            .value_or(""),
        '\n');
    std::reverse(lines.begin(), lines.end());
    std::string before;
    for (const auto& line : lines) {
        const std::string id = line.substr(0, line.find(' '));
        const std::string_view act = trim(std::string_view(line).substr(id.size()));
        if (contains(kMakers, act.substr(0, act.find_first_of(" :")))) {
            history.made.push_back(id);
        } else if (act.starts_with("checkout: moving from " + before + " ") &&
                   contains(history.made, before)) {
            history.abandoned.push_back(before);
        }
        before = id;
    }
    return history;
}

bool TaskRepo::has_unsaved(const Strings& revisions, const Strings& saved) const {
    if (revisions.empty()) {
        return false;
    }
    Strings command{"rev-list", "--max-count=1", "--ignore-missing"};
    command.insert(command.end(), revisions.begin(), revisions.end());
    command.insert(command.end(), {"--not", "--remotes"});
    command.insert(command.end(), saved.begin(), saved.end());
    command.emplace_back("--");
    return !git_.ask(command).value_or("unknown").empty();
}

bool TaskRepo::has_commits_aside(const Strings& saved) const {
    History log = history();
    Strings revisions = std::move(log.abandoned);
    // Any other tag was fetched.
    for (const auto& id :
         split(log.made.empty() ? "" : git_.ask({"rev-list", "--no-walk", "--tags"}).value_or(""),
               '\n')) {
        if (contains(log.made, id)) {
            revisions.push_back(id);
        }
    }
    revisions.insert(revisions.end(), {"--exclude=refs/tags/*", "--all"});
    return has_unsaved(revisions, saved);
}

bool has_only_own_objects(const fs::path& git_dir, const Strings& borrowed) {
    constexpr std::size_t kMaxAlternatesBytes = 65536;
    const fs::path objects = git_dir / "objects";
    std::error_code failure;
    if (fs::canonical(objects, failure) != objects) {
        return false;
    }
    for (fs::recursive_directory_iterator entry(objects, failure); !failure && entry != end(entry);
         entry.increment(failure)) {
        const auto type = entry->symlink_status(failure).type();
        if (type != fs::file_type::regular && type != fs::file_type::directory) {
            return false;
        }
    }
    const fs::path list = objects / "info/alternates";
    return !failure && (!fs::exists(list) || fs::file_size(list) < kMaxAlternatesBytes) &&
           split(read_file(list, kMaxAlternatesBytes).value_or(""), '\n') == borrowed;
}

}  // namespace pastor
