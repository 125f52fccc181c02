#include "runner/workspace/ignored_files.hpp"

#include <set>

#include "core/base/json.hpp"
#include "core/config/values.hpp"
#include "runner/round/secrets.hpp"
#include "runner/workspace/file_tree.hpp"
#include "runner/workspace/source.hpp"

namespace pastor {
namespace {

constexpr const char* kIncludeFile = ".worktreeinclude";
/// They may have to travel in one line of a stream.
constexpr std::size_t kMaxCopiedBytes = 4 << 20;
constexpr std::size_t kMostCopiedFiles = 1000;
constexpr std::size_t kShortestKeyFile = 20;

/// It has the syntax of .gitignore, and counts only for files that are ignored too.
Strings included_files(const Git& git) {
    const std::string named =
        git.require({"ls-files", "-z", "--others", "--ignored", "--exclude-from", kIncludeFile})
            .output;
    return split(
        git.reading(std::string_view(named)).attempt({"check-ignore", "-z", "--stdin"}).output,
        '\0');
}

}  // namespace

PASTOR_JSON_FIELDS(IgnoredFiles::File, path, bytes, is_program)
PASTOR_JSON_FIELDS(IgnoredFiles, files, warnings)

void add_assigned_secrets(const fs::path& file, std::string_view text, StringMap& secrets) {
    if (const std::string word(trim(text)); word.size() >= kShortestKeyFile &&
                                            word.find_first_of(" \n") == std::string::npos &&
                                            word.find('=') >= word.size() - 2) {
        secrets[printable_line(clip(file.filename().native(), 60))] += word + "\n";
    }
    for (const auto& line : split(text, '\n')) {
        const auto equals = line.find_first_of(file.filename() == ".npmrc" ? "=" : "=:");
        const Strings before = split(replace_all(line.substr(0, equals), "\"", " "), ' ');
        if (equals == std::string::npos || before.empty()) {
            continue;
        }
        std::string_view value = trim(std::string_view(line).substr(equals + 1));
        const bool is_quoted = value.starts_with('"') || value.starts_with('\'');
        value = is_quoted ? value.substr(1, value.find(value[0], 1) - 1)
                          : trim(value.substr(0, value.find(" #")));
        if (may_hold_secret(before.back(), value) && is_worth_hiding(value)) {
            secrets[printable_line(clip(before.back(), 60))] += std::string(value) + "\n";
        }
    }
}

IgnoredFiles find_ignored_files(const SourceRepo& source, const std::optional<Strings>& copy,
                                const StringMap& environment) {
    IgnoredFiles found;
    const bool has_list = !source.root.empty() && fs::exists(source.root / kIncludeFile);
    if (!copy) {
        if (has_list) {
            found.warnings.emplace_back(
                "it gets none of the files in .worktreeinclude; a sandbox needs a [repos.NAME] for "
                "that, and a stranger's task `strangers_get` on its flock");
        }
        return found;
    }
    const Git git = source.git(environment);
    const Strings included = has_list ? included_files(git) : Strings{};
    std::set<std::string> paths(included.begin(), included.end());
    for (const auto& pattern : *copy) {
        const Strings matches =
            source.root.empty()
                ? Strings{}
                : git.list({"ls-files", "-z", "--others", "--ignored", "--exclude-standard",
                            ":(glob)" + source.prefix + pattern});
        if (matches.empty()) {
            found.warnings.push_back(fmt::format(
                "`copy` names {}, and the clone has no such file that git ignores", pattern));
        }
        paths.insert(matches.begin(), matches.end());
    }
    std::size_t bytes = 0;
    for (const auto& path : paths) {
        const fs::path file = source.root / path;
        if (!fs::is_regular_file(file)) {
            found.warnings.push_back(fmt::format("{} is not copied, since it is not a file", path));
        } else if ((bytes += fs::file_size(file)) > kMaxCopiedBytes ||
                   paths.size() > kMostCopiedFiles) {
            throw Error("too_large",
                        "`copy` and .worktreeinclude may name {} files, of {} together; have "
                        "`setup` make the rest",
                        kMostCopiedFiles, format_size(kMaxCopiedBytes));
        } else {
            found.files.push_back(
                {path, to_hex(read_file(file, kMaxCopiedBytes).value()),
                 (fs::status(file).permissions() & fs::perms::owner_exec) != fs::perms::none});
        }
    }
    return found;
}

Strings place_ignored_files(const IgnoredFiles& ignored, const WorkspaceFolder& folder,
                            WorkspaceRecord& record, const Git& checkout) {
    Strings warnings = ignored.warnings;
    Strings list_tracked{"ls-files", "-z", "--"};
    for (const auto& file : ignored.files) {
        list_tracked.push_back(":(literal)" + file.path);
    }
    const Strings tracked = ignored.files.empty() ? Strings{} : checkout.list(list_tracked);
    StringMap secrets;
    for (const auto& file : ignored.files) {
        const fs::path place = fs::path(record.checkout) / file.path;
        if (contains(tracked, file.path) ||
            fs::weakly_canonical(place.parent_path()) != place.parent_path()) {
            warnings.push_back(fmt::format(
                "{} is not copied, since the task's commit has a file or a link in its place",
                file.path));
            continue;
        }
        const std::string text = from_hex(file.bytes);
        fs::create_directories(place.parent_path());
        remove_tree(place);
        write_file(place, text);
        if (file.is_program) {
            fs::permissions(place, fs::perms::owner_exec, fs::perm_options::add);
        }
        record.made.push_back(ignore_pattern_for(file.path));
        add_assigned_secrets(file.path, is_utf8(text) ? text : "", secrets);
    }
    if (!secrets.empty()) {
        write_file(folder.copied_secrets(), json_line(secrets));
    }
    return warnings;
}

StringMap copied_secrets(const WorkspaceFolder& folder) {
    return parse_json(read_file(folder.copied_secrets(), 4 * kMaxCopiedBytes).value_or("{}"))
        .get<StringMap>();
}

}  // namespace pastor
