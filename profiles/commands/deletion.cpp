#include "profiles/commands/deletion.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <array>
#include <set>

namespace pastor {
namespace {

constexpr std::size_t kMostDescribed = 10;
constexpr std::size_t kMostNamed = 8;
constexpr std::size_t kMostCounted = 20'000;

/// Many scripts ignore TMPDIR. Another task's temp folder is just as new, but is not this one's.
bool is_new_in_shared_temp(const fs::path& path, const CommandContext& context) {
    constexpr std::array kShared{"/tmp", "/var/tmp", "/dev/shm"};
    const auto* shared = std::find_if(kShared.begin(), kShared.end(), [&](const char* folder) {
        return begins_with(path.parent_path(), folder);
    });
    if (!context.machine || shared == kShared.end()) {
        return false;
    }
    const fs::path top = *shared / *path.lexically_relative(*shared).begin();
    struct statx facts {};
    if (::statx(AT_FDCWD, top.c_str(), AT_SYMLINK_NOFOLLOW, STATX_BTIME, &facts) != 0) {
        return errno == ENOENT;
    }
    const Time born(Seconds(facts.stx_btime.tv_sec) +
                    std::chrono::milliseconds(facts.stx_btime.tv_nsec / 1'000'000));
    return (facts.stx_mask & STATX_BTIME) != 0 && born >= context.machine->task_began &&
           !top.filename().native().starts_with("pastor-");
}

bool is_own(const fs::path& path, const CommandContext& context) {
    if (path.extension() == ".lock" && contains(path, ".git")) {
        return true;
    }
    if (begins_with(path, context.workspace)) {
        const fs::path git = context.workspace / ".git";
        constexpr std::array kHistory{"HEAD",    "config",      "logs", "modules",
                                      "objects", "packed-refs", "refs", "worktrees"};
        return path != context.workspace && path != git &&
               std::none_of(kHistory.begin(), kHistory.end(),
                            [&](const char* part) { return begins_with(path, git / part); });
    }
    return begins_with(path, context.temp) || is_new_in_shared_temp(path, context);
}

/// `find` deletes below its starting points, or anywhere if it follows links.
Strings search_roots(const Strings& words) {
    Strings roots;
    for (auto word = words.begin() + 1; word != words.end(); ++word) {
        if (!word->starts_with('-') && *word != "(" && *word != "!") {
            roots.push_back(*word + (contains(words, "-H") ? "/" : ""));
        } else if (!roots.empty() || word->size() > 3 || !word->starts_with('-')) {
            break;
        }
    }
    if (contains(words, "-L") || contains(words, "-follow") || contains(words, "-files0-from")) {
        return {"/"};
    }
    return roots.empty() ? Strings{"."} : roots;
}

std::string describe_folder(const fs::path& folder) {
    std::error_code failure;
    std::set<std::string> names;
    std::size_t entries = 0;
    std::uintmax_t bytes = 0;
    fs::recursive_directory_iterator entry(folder, fs::directory_options::skip_permission_denied,
                                           failure);
    for (; !failure && entry != end(entry) && entries < kMostCounted; entry.increment(failure)) {
        ++entries;
        std::error_code vanished;
        if (fs::is_regular_file(entry->symlink_status(vanished))) {
            const std::uintmax_t size = entry->file_size(vanished);
            bytes += vanished ? 0 : size;
        }
        if (entry.depth() == 0) {
            names.insert(entry->path().filename());
        }
    }
    Strings shown(names.begin(), std::next(names.begin(), std::min(std::ssize(names),
                                                                   std::ptrdiff_t{kMostNamed})));
    if (names.size() > shown.size()) {
        shown.emplace_back("…");
    }
    if (entries == 0) {
        return "an empty folder";
    }
    return fmt::format("a folder of {}{} {} and {} bytes: {}",
                       entries == kMostCounted ? "at least " : "", entries,
                       entries == 1 ? "entry" : "entries", bytes, join(shown, ", "));
}

std::string describe(const fs::path& path) {
    std::error_code failure;
    switch (fs::symlink_status(path, failure).type()) {
        case fs::file_type::directory:
            return describe_folder(path);
        case fs::file_type::regular:
            return fmt::format("a file of {} bytes", fs::file_size(path, failure));
        case fs::file_type::symlink:
            return "a link to " + fs::read_symlink(path, failure).string();
        case fs::file_type::not_found:
            return "not there";
        default:
            return "neither a file nor a folder";
    }
}

}  // namespace

std::vector<fs::path> targets_outside(const Act& act, const Strings& words,
                                      const CommandContext& context) {
    const bool searches = act.program == "find";
    // A search that does not go by names would take the repo's history too.
    const bool is_choosy =
        searches && std::any_of(words.begin(), words.end(), [](const std::string& word) {
            return contains(
                std::array{"-name", "-iname", "-path", "-ipath", "-regex", "-empty", "-xtype"},
                word);
        });
    std::vector<fs::path> outside;
    for (const auto& subject : searches ? search_roots(words) : act.subjects()) {
        fs::path path = context.locate(subject);
        if (!subject.empty() && !is_own(path, context) &&
            !(is_choosy && path == context.workspace)) {
            outside.push_back(std::move(path));
        }
    }
    return outside;
}

Strings describe_targets(const std::vector<fs::path>& targets, const std::string& root) {
    Strings lines;
    for (const fs::path& target : targets) {
        if (lines.size() == kMostDescribed) {
            lines.push_back(fmt::format("and {} more", targets.size() - kMostDescribed));
            break;
        }
        lines.push_back(fmt::format("{} is {}", target.string(), describe(root + target.native())));
    }
    return lines;
}

}  // namespace pastor
