#include "runner/prepare/store.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstring>

#include "runner/workspace/durability.hpp"
#include "runner/workspace/file_tree.hpp"

namespace pastor {
namespace {

/// A new folder with no more is excluded file by file, so that what a task adds to it is collected.
constexpr std::ptrdiff_t kFewMadeFiles = 500;
constexpr std::size_t kMaxMadeNameBytes = 2 << 20;

/// Those of `texts` that the file holds.
Strings found_in(const fs::path& file, const Strings& texts) {
    std::size_t longest = 0;
    for (const auto& text : texts) {
        longest = std::max(longest, text.size());
    }
    const Fd input(::open(file.c_str(), O_RDONLY | O_CLOEXEC));
    Strings found;
    for (std::string window, more; !(more = read_some(input.get())).empty();) {
        window.erase(0, window.size() - std::min(window.size(), longest));
        window += more;
        for (const auto& text : texts) {
            if (!contains(found, text) &&
                ::memmem(window.data(), window.size(), text.data(), text.size()) != nullptr) {
                found.push_back(text);
            }
        }
    }
    return found;
}

void keep_hooks(const WorkspaceRecord& scratch, const PreparedCopy& into,
                PreparedManifest& manifest) {
    const fs::path git_dir = scratch.git_dir;
    if (is_plain_file(git_dir / "config")) {
        const std::string path =
            Git::without_user_config({}, current_environment())
                .ask({"config", "--file", git_dir / "config", "core.hooksPath"})
                .value_or("");
        manifest.hooks_path = path.starts_with('/') || path.starts_with('~') ? "" : path;
    }
    fs::create_directory(into.hooks());
    std::error_code absent;
    for (const auto& hook : fs::directory_iterator(git_dir / "hooks", absent)) {
        if (is_plain_file(hook)) {
            fs::copy_file(hook, into.hooks() / hook.path().filename());
        }
    }
}

void move_into(const fs::path& from, const fs::path& to, bool is_enclosed) {
    if (is_enclosed) {
        return fs::rename(from, to);
    }
    // A package manager may have linked its files to a store that later tasks can write.
    copy_contents(from, to);
}

void restore_tracked_files(const Git& git, PreparedManifest& manifest) {
    git.attempt({"update-index", "-q", "--ignore-submodules", "--refresh"});
    const std::string changed =
        git.require({"diff-files", "-z", "--name-only", "--ignore-submodules"}).output;
    if (!changed.empty()) {
        git.reading(std::string_view(changed))(
            {"checkout-index", "--force", "--index", "-z", "--stdin"});
        manifest.warnings.push_back(
            fmt::format("the set-up changed {}, which git tracks; that has been undone",
                        some_of(split(changed, '\0'))));
    }
}

void list_made(const Git& git, PreparedManifest& manifest) {
    const Strings files = git.list({"ls-files", "-z", "--others", "--exclude-standard"});
    std::size_t name_bytes = 0;
    for (const auto& top : git.list({"ls-files", "-z", "--others", "--exclude-standard",
                                     "--directory", "--no-empty-directory"})) {
        const auto first = std::lower_bound(files.begin(), files.end(), top);
        const auto last = std::find_if(
            first, files.end(), [&](const std::string& file) { return !file.starts_with(top); });
        const bool is_whole = !top.ends_with('/') || last - first > kFewMadeFiles;
        for (const auto& path : is_whole ? Strings{top} : Strings(first, last)) {
            manifest.made.push_back(ignore_pattern_for(path));
            name_bytes += path.size();
            if (is_utf8(path)) {
                manifest.made_paths.push_back(path);
            }
        }
    }
    if (name_bytes > kMaxMadeNameBytes) {
        throw Error("runtime_error",
                    "the set-up made too many files that git does not ignore, such as {}; add them "
                    "to .gitignore",
                    some_of(manifest.made_paths));
    }
    manifest.made_at = fs::file_time_type::clock::now().time_since_epoch().count();
}

void search_files(const PreparedCopy& folder, const StringMap& secrets,
                  PreparedManifest& manifest) {
    Strings sought{manifest.made_in};
    for (const auto& [name, value] : secrets) {
        sought.push_back(value);
    }
    std::string relocations;
    Strings dropped;
    for_each_file(folder.path, [&](const fs::path& file, fs::file_type type) {
        const std::string name = file.native().substr(folder.path.native().size() + 1);
        Strings found = type == fs::file_type::regular ? found_in(file, sought) : Strings{};
        const bool names_place = std::erase(found, manifest.made_in) > 0 ||
                                 (type == fs::file_type::symlink &&
                                  fs::read_symlink(file).native().starts_with(manifest.made_in));
        if (!found.empty()) {
            fs::permissions(file.parent_path(), fs::perms::owner_all, fs::perm_options::add);
            fs::remove(file);
            dropped.push_back(name.starts_with("home/") ? "~" + name.substr(4)
                                                        : name.substr(name.find('/') + 1));
        } else if (names_place && file.extension() != ".pyc") {  // Python corrects those itself.
            relocations += name + '\0';
        }
    });
    write_file(folder.relocations(), relocations);
    if (!dropped.empty()) {
        manifest.warnings.push_back(
            fmt::format("the set-up wrote a value of setup_env to {}, which the task does not get",
                        some_of(dropped)));
    }
}

}  // namespace

void copy_contents(const fs::path& from, const fs::path& to) {
    fs::create_directories(to);
    const Captured copied =
        capture({{"cp", "-a", "--reflink=auto", from / ".", to}}, std::chrono::hours(1));
    if (!copied.succeeded) {
        throw Error("runtime_error", "the prepared files could not be copied: {}",
                    clip(first_line(copied.output), 300));
    }
}

PreparedManifest store_prepared(NewWorkspace& workspace, const WorkspaceRecord& scratch,
                                const StringMap& secrets, const PreparedCopy& into) {
    PreparedManifest manifest;
    manifest.made_in = fs::path(scratch.checkout).parent_path();
    if (fs::is_symlink(scratch.checkout)) {
        throw Error("runtime_error", "the set-up has replaced its checkout");
    }
    keep_hooks(scratch, into, manifest);
    remove_tree(scratch.git_dir);
    move_into(scratch.checkout, into.tree(), scratch.is_enclosed);
    if (!scratch.home.empty()) {
        // Its files are settings, and the likeliest place for a login.
        for (const auto& entry : fs::directory_iterator(scratch.home)) {
            if (!fs::is_directory(entry.symlink_status())) {
                fs::remove(entry);
            }
        }
        move_into(scratch.home, into.home(), true);
    }
    if (scratch.setup) {
        search_files(into, secrets, manifest);
    }
    const Git git = workspace.files().with("GIT_INDEX_FILE", into.index()).in(into.tree());
    restore_tracked_files(git, manifest);
    list_made(git, manifest);
    for_each_file(into.path, [&](const fs::path&, fs::file_type) { ++manifest.files; });
    manifest.about.bytes = disk_bytes_of(into.path);
    manifest.about.commit = scratch.base;
    // A manifest that outlasted its files, as at a power cut, would spoil every later task.
    sync_file_systems({into.path});
    return manifest;
}

Strings files_over_prepared(NewWorkspace& workspace, const PreparedCopy& prepared,
                            const Change& change) {
    const Strings added =
        workspace.objects().list({"diff-tree", "-r", "-z", "--name-only", "--no-renames",
                                  "--diff-filter=A", change.foundation, change.tip});
    std::set<std::string> there;
    for (const fs::path path : added) {
        fs::path part;
        for (const fs::path& name : path) {
            std::error_code absent;
            const auto status = fs::symlink_status(prepared.tree() / (part /= name), absent);
            if (fs::exists(status)) {
                there.insert("./" + part.native());
            }
            if (!fs::is_directory(status)) {
                break;
            }
        }
    }
    if (there.empty()) {
        return {};
    }
    const Strings made = split(workspace.files()
                                   .with("GIT_INDEX_FILE", prepared.index())
                                   .in(prepared.tree())
                                   .reading_list({there.begin(), there.end()})
                                   .attempt({"check-ignore", "-z", "--stdin"})
                                   .output,
                               '\0');
    Strings over;
    std::copy_if(added.begin(), added.end(), std::back_inserter(over),
                 [&](const std::string& path) {
                     return std::any_of(made.begin(), made.end(), [&](const std::string& top) {
                         return begins_with("./" + path, top);
                     });
                 });
    return over;
}

}  // namespace pastor
