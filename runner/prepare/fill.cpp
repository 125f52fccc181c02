#include "runner/prepare/fill.hpp"

#include <fcntl.h>

#include "runner/prepare/store.hpp"
#include "runner/workspace/file_tree.hpp"

namespace pastor {
namespace {

constexpr std::size_t kMaxRelocatedBytes = std::size_t{2} << 30U;

/// The two paths are of one length, so even a program's binary survives. Its time stays, for
/// `make`.
void relocate(const fs::path& file, const std::string& from, const std::string& to) {
    if (fs::weakly_canonical(file.parent_path()) != file.parent_path()) {
        return;  // A tracked link has been put back in the place of its folder.
    }
    std::error_code absent;
    const auto folders = fs::status(file.parent_path(), absent).permissions();
    const bool is_read_only = (folders & fs::perms::owner_write) == fs::perms::none;
    if (is_read_only) {
        fs::permissions(file.parent_path(), fs::perms::owner_write, fs::perm_options::add);
    }
    if (fs::is_symlink(file)) {
        const std::string target = replace_all(fs::read_symlink(file).native(), from, to);
        fs::remove(file);
        fs::create_symlink(target, file);
    } else if (is_plain_file(file)) {
        const auto time = fs::last_write_time(file);
        const auto permissions = fs::status(file).permissions();
        const std::string text = replace_all(read_file(file, kMaxRelocatedBytes).value(), from, to);
        fs::remove(file);
        write_file(file, text);
        fs::permissions(file, permissions);
        fs::last_write_time(file, time);
    }
    if (is_read_only) {
        fs::permissions(file.parent_path(), folders);
    }
}

void relocate_all(const WorkspaceRecord& record, const PreparedCopy& prepared,
                  const std::string& made_in) {
    const StringMap places{{"tree", record.checkout},
                           {"home", record.home},
                           {"hooks", record.is_worktree() ? "" : record.git_dir + "/hooks"}};
    for (const auto& name :
         split(read_file(prepared.relocations(), 256 << 20).value_or(""), '\0')) {
        const auto slash = name.find('/');
        if (const std::string place = variable(places, name.substr(0, slash)); !place.empty()) {
            relocate(place + name.substr(slash), made_in, fs::path(record.checkout).parent_path());
        }
    }
}

/// A worktree has the hooks of the user's repo.
void install_hooks(const WorkspaceRecord& record, const PreparedCopy& prepared,
                   const std::string& hooks_path) {
    if (record.is_worktree()) {
        return;
    }
    const fs::path git_dir = record.git_dir;
    fs::copy(prepared.hooks(), git_dir / "hooks",
             fs::copy_options::recursive | fs::copy_options::overwrite_existing);
    if (!hooks_path.empty()) {
        write_all(open_file(git_dir / "config", O_WRONLY | O_APPEND).get(),
                  git_config_text({{"core.hooksPath", hooks_path}}));
    }
}

void lay_over(WorkspaceRecord& record, const PreparedCopy& prepared,
              std::optional<Overlay>& overlay) {
    fs::create_directories(prepared.users());
    write_file(prepared.users() / fs::path(record.outer).filename(), "");
    sync_folder(prepared.users());
    record.lower = prepared.path;
    if (!record.home.empty()) {
        fs::create_directory(record.home);
    }
    overlay.emplace(record, Overlay::Access::write);
}

}  // namespace

void fill_from_prepared(NewWorkspace& workspace, const PreparedCopy& prepared,
                        const PreparedManifest& manifest, std::optional<Overlay>* overlay) {
    WorkspaceRecord& record = workspace.record();
    record.made = manifest.made;
    record.made_paths = manifest.made_paths;
    record.made_at = manifest.made_at;
    if (fs::exists(prepared.home()) && !fs::is_empty(prepared.home())) {
        record.home = fs::path(record.outer) / "home";
    }
    install_hooks(record, prepared, manifest.hooks_path);
    fs::copy_file(prepared.index(), fs::path(record.git_dir) / "index");
    const Git git = workspace.files();
    if (overlay != nullptr) {
        lay_over(record, prepared, *overlay);
    } else {
        copy_contents(prepared.tree(), record.checkout);
        if (!record.home.empty()) {
            copy_contents(prepared.home(), record.home);
        }
        git.attempt({"update-index", "-q", "--ignore-submodules", "--refresh"});
    }
    relocate_all(record, prepared, manifest.made_in);
    // The first touches only what differs, but refuses to replace a file that the set-up made.
    if (manifest.about.commit != record.base &&
        !git.ask({"read-tree", "--no-recurse-submodules", "-m", "-u", manifest.about.commit,
                  record.base})) {
        git({"read-tree", "--no-recurse-submodules", "--reset", "-u", record.base});
    }
}

}  // namespace pastor
