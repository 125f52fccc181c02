#include "runner/workspace/snapshot.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <set>

#include "runner/workspace/file_tree.hpp"

namespace pastor {
namespace {

/// `git add` itself would start git in each nested repo, under that repo's own config. So this
/// uses the plumbing, which does not.
class Snapshotter {
public:
    explicit Snapshotter(const View& view)
        : view_(view), record_(view.record()), files_(view.files()) {}

    Snapshot run() {
        choose_parents();
        load_index();
        const Strings staged = view_.head() ? staged_files() : Strings{};
        add_changes();
        add_untracked();
        restore_no_touch();
        result_.tree = write_tree();
        look_for_lost(staged);
        look_for_hidden();
        if (!unreadable_.empty()) {
            result_.unsaved.push_back("Not every file could be read: " + clip(unreadable_, 300));
        }
        return std::move(result_);
    }

private:
    fs::path in_checkout(const std::string& path) const {
        return fs::path(record_.checkout) / path;
    }
    fs::path in_git_dir(const char* name) const { return fs::path(record_.git_dir) / name; }

    std::string write_tree() const { return files_({"write-tree", "--missing-ok"}); }

    void update_index(const Strings& options, const Strings& paths) {
        if (paths.empty()) {
            return;
        }
        Strings command{"update-index"};
        command.insert(command.end(), options.begin(), options.end());
        command.insert(command.end(), {"-z", "--stdin"});
        note_complaints(files_.reading_list(paths).require(command).errors);
    }

    /// Git passes over what it cannot take, with a word and no failure.
    void note_complaints(std::string_view errors) {
        for (const auto& line : split(errors, '\n')) {
            if (line.starts_with("Ignoring path") || line.ends_with("Permission denied") ||
                line.ends_with("File name too long")) {
                unreadable_ = line;
            }
        }
    }

    Strings listed(const Strings& command) {
        const Captured result = files_.require(command);
        note_complaints(result.errors);
        return split(result.output, '\0');
    }

    void choose_parents() {
        if (record_.source.empty()) {
            return;
        }
        if (!view_.head()) {
            result_.unsaved.emplace_back(
                "Its git folder has been altered, so its files are taken and its commits are not.");
        }
        const Git git = view_.objects();
        const std::string head = view_.head().value_or(record_.base);
        const bool is_behind =
            head == record_.base || git.ask({"merge-base", "--is-ancestor", head, record_.base});
        result_.parents = {is_behind ? record_.base : head};
        if (view_.head() && is_plain_file(in_git_dir("MERGE_HEAD"))) {
            for (const auto& line :
                 split(read_file(in_git_dir("MERGE_HEAD"), 65536).value_or(""), '\n')) {
                if (const auto merged = line.starts_with('-') ? std::nullopt : git.commit(line)) {
                    result_.parents.push_back(*merged);
                }
            }
        }
    }

    /// With its time, by which git knows which of its entries it may trust.
    bool copy_tasks_index() const {
        const fs::path index = in_git_dir("index");
        if (!view_.head() || !is_plain_file(index)) {
            return false;
        }
        for (const auto& entry : fs::directory_iterator(record_.git_dir)) {
            const std::string name = entry.path().filename();
            if ((name == "index" || name.starts_with("sharedindex.")) && is_plain_file(entry)) {
                fs::copy_file(entry, view_.path() / name);
                fs::last_write_time(view_.path() / name, entry.last_write_time());
            }
        }
        return true;
    }

    void load_index() {
        const Strings list{"ls-files", "-z", "-v", "--stage"};
        Captured entries = copy_tasks_index() ? files_.attempt(list) : Captured{};
        if (!entries.succeeded && !result_.parents.empty()) {
            fs::remove(view_.path() / "index");
            files_({"read-tree", view_.head().value_or(record_.base)});
            entries = files_.require(list);
        }
        Strings came_back;
        bool has_conflicts = false;
        for (const auto& entry : split(entries.output, '\0')) {
            const char tag = entry[0];
            const bool is_gitlink = entry.compare(2, 6, "160000") == 0;
            if (tag == 'H' && !is_gitlink) {
                continue;
            }
            const std::string path = entry.substr(entry.find('\t') + 1);
            if (is_gitlink) {
                result_.gitlinks.push_back(path);
            }
            if (tag == 'M') {
                has_conflicts = true;
            } else if (tag != 'H' && is_present(in_checkout(path))) {
                (tag == 'S' && view_.is_sparse() ? came_back : hidden_).push_back(path);
            }
        }
        update_index({"--no-skip-worktree"}, came_back);
        if (has_conflicts) {
            result_.remarks.emplace_back(
                "It left conflicts unresolved; they are taken as they are.");
        }
    }

    Strings staged_files() {
        return listed({"diff-index", "--cached", "-z", "--name-only", "--diff-filter=AMT",
                       "--ita-invisible-in-index", "--ignore-submodules", view_.head().value()});
    }

    void add_changes() {
        const Strings changes =
            listed({"diff-files", "-z", "--name-status", "--ignore-submodules=dirty"});
        Strings gone;
        Strings changed;
        for (std::size_t at = 0; at + 1 < changes.size(); at += 2) {
            const bool is_gone = changes[at] == "D" || !is_present(in_checkout(changes[at + 1]));
            (is_gone ? gone : changed).push_back(changes[at + 1]);
        }
        update_index({"--force-remove"}, gone);
        add(changed);
    }

    void add_untracked() {
        result_.untracked = listed({"ls-files", "-z", "--others", "--exclude-standard"});
        add(result_.untracked);
    }

    void add(const Strings& paths) {
        Strings readable;
        for (std::string path : paths) {
            path.erase(path.size() - (path.ends_with('/') ? 1 : 0));
            const fs::path file = in_checkout(path);
            std::error_code absent;
            const fs::file_status status = fs::symlink_status(file, absent);
            if (fs::is_directory(status)) {
                // One with no commit cannot be added. It is found later, with the other repos.
                files_.attempt({"update-index", "--add", "--remove", "--replace", "--", path});
            } else if (fs::is_symlink(status) ||
                       (fs::is_regular_file(status) && ::access(file.c_str(), R_OK) == 0)) {
                readable.push_back(std::move(path));
            } else {
                unreadable_ = path;
            }
        }
        update_index({"--add", "--replace"}, readable);
    }

    /// A commit can change a file without writing to it. What a pull request had there is no doing
    /// of the task's.
    void restore_no_touch() {
        for (const auto& path : record_.no_touch) {
            const std::string pathspec = ":(literal)" + path;
            const auto is_as_in = [&](const std::string& commit) {
                return files_.ask({"diff-index", "--cached", "--quiet", "--ignore-submodules=dirty",
                                   commit, "--", pathspec});
            };
            const std::string& given = record_.pushed.empty() ? record_.base : record_.pushed;
            if (!is_as_in(given) && !(given != record_.base && is_as_in(record_.base))) {
                files_({"reset", "--quiet", given, "--", pathspec});
                result_.remarks.push_back(fmt::format(
                    "Its commits change {}, which is no_touch; the last one undoes that.", path));
            }
        }
    }

    Strings differences(const std::string& from, const std::string& to) const {
        return files_.list({"diff-tree", "-r", "-z", "--name-only", from, to});
    }

    /// A staged change that the file itself no longer has is only in the index.
    void look_for_lost(const Strings& staged) {
        const Strings changed =
            staged.empty() ? Strings{} : differences(view_.head().value(), result_.tree);
        const std::set<std::string> taken(changed.begin(), changed.end());
        if (const auto lost = std::find_if(staged.begin(), staged.end(),
                                           [&](const auto& path) { return !taken.contains(path); });
            lost != staged.end()) {
            result_.unsaved.push_back(
                fmt::format("A change to {} is staged but is not in the file, so it is only in {}.",
                            *lost, record_.checkout));
        }
    }

    /// Git does not look at a file that is marked assume-unchanged or skip-worktree.
    void look_for_hidden() {
        if (hidden_.empty()) {
            return;
        }
        // A folder may have taken the place of one.
        const Strings listing = listed({"ls-files", "-z"});
        const std::set<std::string> tracked(listing.begin(), listing.end());
        std::erase_if(hidden_, [&](const std::string& path) { return !tracked.contains(path); });
        update_index({"--no-skip-worktree"}, hidden_);
        update_index({"--no-assume-unchanged"}, hidden_);
        add(hidden_);
        if (const Strings edited = differences(result_.tree, write_tree()); !edited.empty()) {
            result_.unsaved.push_back(
                fmt::format("Git was told to overlook {}, so its edits are only in {}.", edited[0],
                            record_.checkout));
        }
    }

    const View& view_;
    const WorkspaceRecord& record_;
    Git files_;
    Snapshot result_;
    Strings hidden_;
    std::string unreadable_;
};

}  // namespace

Snapshot take_snapshot(const View& view) { return Snapshotter(view).run(); }

}  // namespace pastor
