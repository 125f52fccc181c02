#include "runner/workspace/collect.hpp"

#include <sys/stat.h>

#include "core/base/error.hpp"
#include "runner/workspace/git.hpp"

namespace pastor {
namespace {

constexpr std::size_t kMaxDiffBytes = 8 << 20;
constexpr std::int64_t kBlock = 512;

std::int64_t disk_bytes_of(const fs::path& folder) {
    std::int64_t bytes = 0;
    std::error_code failure;
    for (fs::recursive_directory_iterator entry(
             folder, fs::directory_options::skip_permission_denied, failure);
         !failure && entry != end(entry); entry.increment(failure)) {
        struct stat facts {};
        bytes += ::lstat(entry->path().c_str(), &facts) == 0 ? facts.st_blocks * kBlock : 0;
    }
    return bytes;
}

class Collector {
public:
    Collector(const WorkspaceFolder& folder, const StringMap& environment, TaskId task)
        : folder_(folder),
          record_(folder.load().value()),
          environment_(environment),
          task_(task),
          view_path_(folder.path / "view.git"),
          view_(Git::bare_of_config(view_path_, environment)),
          own_(Git::bare_of_config(folder.repository(), environment)) {}
    Collector(const Collector&) = delete;
    Collector& operator=(const Collector&) = delete;
    ~Collector() {
        std::error_code ignored;
        fs::remove_all(view_path_, ignored);
    }

    Collected run(const Redactor& redactor) {
        if (record_.source.empty() && fs::is_empty(record_.checkout)) {
            return {};
        }
        fs::remove(folder_.bundle());
        open_view();
        const std::string tip = snapshot(last_commit());
        Collected collected{{true, tip == record_.base ? "" : tip}, {}};
        if (!collected.changed.tip.empty()) {
            own_({"-c", "transfer.fsckObjects=true", "fetch", "--quiet", view_path_,
                  fmt::format("+{}:{}", tip, kTipRef)});
            describe(redactor, collected);
        }
        collected.changed.any = !collected.changed.tip.empty() || !remarks_.empty();
        collected.changed.stat += redactor(join(remarks_, "\n")) + (remarks_.empty() ? "" : "\n");
        collected.changed.disk_bytes = collected.changed.any ? disk_bytes_of(record_.outer) : 0;
        return collected;
    }

    bool finds_nothing_new() {
        open_view();
        const std::string tip = own_({"rev-parse", kTipRef});
        const std::string parent = last_commit();
        return (parent.empty() || view_.ask({"merge-base", "--is-ancestor", parent, tip})) &&
               tree_of(snapshot(parent)) == own_({"rev-parse", tip + "^{tree}"});
    }

private:
    std::string tree_of(const std::string& commit) const {
        return view_({"rev-parse", commit + "^{tree}"});
    }

    /// A link or an alternate among its objects could bring in another repo of the machine.
    bool has_only_its_own_objects() const {
        const fs::path objects = fs::path(record_.git_dir) / "objects";
        std::error_code failure;
        if (fs::canonical(objects, failure) != objects) {
            return false;
        }
        for (fs::recursive_directory_iterator entry(objects, failure); entry != end(entry);
             entry.increment(failure)) {
            const auto type = entry->symlink_status(failure).type();
            if (type != fs::file_type::regular && type != fs::file_type::directory) {
                return false;
            }
        }
        return !failure && fs::file_size(objects / "info/alternates", failure) < 65536 &&
               read_file(objects / "info/alternates", 65536) == join(record_.borrowed, "\n");
    }

    /// A scratch repository that sees the task's objects, and has none of its settings.
    void open_view() {
        Strings alternates = record_.borrowed;
        reads_commits_ =
            record_.is_worktree() || (!record_.source.empty() && has_only_its_own_objects());
        if (reads_commits_ && !record_.is_worktree()) {
            alternates.push_back(fs::path(record_.git_dir) / "objects");
        }
        fs::remove_all(view_path_);
        make_repository(view_path_, alternates, record_.base, true);
        std::error_code absent;
        fs::copy_file(folder_.repository() / "shallow", view_path_ / "shallow", absent);
        fs::create_directory(view_path_ / "info");
        fs::copy_file(folder_.ignored(), view_path_ / "info/exclude", absent);
        if (record_.source.empty()) {
            make_repository(folder_.repository(), {}, "", true);
        }
    }

    std::string last_commit() {
        if (record_.source.empty()) {
            return "";
        }
        const Git tasks = Git::bare_of_config(record_.git_dir, environment_).sealed("/dev/null");
        const auto head =
            reads_commits_ ? tasks.ask({"rev-parse", "--verify", "HEAD"}) : std::nullopt;
        const auto ahead =
            head ? view_.ask({"rev-list", "--count", *head, "^" + record_.base}) : std::nullopt;
        if (!ahead) {
            remarks_.emplace_back(
                "Its git folder has been altered, so its files are taken and its commits are not.");
            return record_.base;
        }
        if (!record_.is_worktree()) {
            const auto aside = tasks.ask({"rev-list", "--count", "--branches", "--glob=refs/stash*",
                                          "--not", "HEAD", "--remotes", record_.base});
            if (aside != "0") {
                remarks_.push_back(fmt::format(
                    "It has commits on other branches or in its stash, which are only in {}.",
                    record_.checkout));
            }
        }
        if (!record_.own_branch.empty() &&
            tasks.ask({"rev-list", "--count", "refs/heads/" + record_.own_branch, "--not", "HEAD",
                       record_.base})
                    .value_or("0") != "0") {
            remarks_.push_back(
                fmt::format("It left its branch {}, which has commits that are not shown here.",
                            record_.own_branch));
        }
        if (record_.is_worktree() && record_.own_branch.empty() && head != record_.base) {
            remarks_.push_back(
                fmt::format("It has moved a branch that was there before, from {:.12}. Discarding "
                            "does not move it back.",
                            record_.base));
        }
        return ahead == "0" ? record_.base : *head;
    }

    Strings nested_repos() const {
        Strings paths;
        for (const auto& entry : split(view_({"ls-files", "--stage", "-z"}), '\0')) {
            if (entry.starts_with("160000 ")) {
                paths.push_back(entry.substr(entry.find('\t') + 1));
            }
        }
        return paths;
    }

    /// A worktree has such files decoded, and encoding them takes a program, as with git-crypt.
    Strings filtered_files(const Git& files) {
        Strings list{"ls-files", "-z", "--modified", "--others", "--exclude-standard", "--"};
        for (const auto& name : record_.filters) {
            list.push_back(fmt::format(":(attr:filter={})", name));
        }
        Strings paths = record_.filters.empty() ? Strings{} : split(files(list), '\0');
        const auto written = std::find_if(paths.begin(), paths.end(), [&](const std::string& path) {
            std::error_code absent;
            return fs::last_write_time(fs::path(record_.checkout) / path, absent) >
                       fs::last_write_time(folder_.index()) ||
                   absent;
        });
        if (written != paths.end()) {
            remarks_.push_back(
                fmt::format("Files with a git filter, such as {}, are taken as last committed; "
                            "anything newer is only in {}.",
                            *written, record_.checkout));
        }
        return paths;
    }

    void add_files(const Git& files) {
        std::string pathspecs = ".";
        for (const auto& path : filtered_files(files)) {
            pathspecs += fmt::format("{}:(exclude,literal){}", '\0', path);
        }
        write_file(view_path_ / "pathspecs", pathspecs);
        const Captured added = files.attempt({"-c", "advice.addEmbeddedRepo=false", "add", "--all",
                                              "--ignore-errors", "--pathspec-file-nul",
                                              "--pathspec-from-file", view_path_ / "pathspecs"});
        if (!added.succeeded || added.errors.find("could not open") != std::string::npos) {
            remarks_.push_back("Not every file could be read: " + clip(trim(added.errors), 1000));
        }
        for (const auto& path : nested_repos()) {
            if (std::error_code absent;
                !fs::is_empty(fs::path(record_.checkout) / path, absent) && !absent) {
                remarks_.push_back(
                    fmt::format("{} is a repo of its own, whose files are only in {}.", path,
                                record_.checkout));
            }
        }
    }

    /// A commit can change a file without writing to it.
    void restore_no_touch(const Git& files) {
        for (const auto& path : record_.no_touch) {
            const std::string pathspec = ":(literal)" + path;
            if (!view_.ask({"diff-index", "--cached", "--quiet", record_.base, "--", pathspec})) {
                files({"reset", "--quiet", record_.base, "--", pathspec});
                remarks_.push_back(fmt::format(
                    "Its commits change {}, which is no_touch; the last one undoes that.", path));
            }
        }
    }

    /// `parent`, or a commit on top of it with whatever is not committed.
    std::string snapshot(const std::string& parent) {
        const fs::path index = view_path_ / "index";
        const Git files = view_.in(record_.checkout).sealed(view_path_);
        // The saved index spares reading each file that is as the checkout left it.
        if (fs::exists(folder_.index())) {
            fs::copy_file(folder_.index(), index);
            if (parent != record_.base) {
                view_({"read-tree", "--reset", "-i", parent});
            }
            // Or git would want to run itself in each, under that repo's own config.
            Strings skip{"update-index", "--assume-unchanged", "--"};
            const Strings nested = nested_repos();
            skip.insert(skip.end(), nested.begin(), nested.end());
            files(skip);
            fs::last_write_time(index, fs::last_write_time(folder_.index()));
        }
        add_files(files);
        restore_no_touch(files);
        const std::string tree = view_({"write-tree"});
        if (!parent.empty() && tree == tree_of(parent)) {
            return parent;
        }
        StringMap identity = record_.identity;
        identity.insert({{"user.name", "pastor"}, {"user.email", "pastor@localhost"}});
        Strings commit{
            "-c",          "user.name=" + identity["user.name"],
            "-c",          "user.email=" + identity["user.email"],
            "commit-tree", tree,
            "-m",          fmt::format("Add what {} left uncommitted", task_name(task_))};
        if (!parent.empty()) {
            commit.insert(commit.end(), {"-p", parent});
        }
        return view_(commit);
    }

    void describe(const Redactor& redactor, Collected& collected) {
        const std::string base =
            record_.base.empty() ? own_({"hash-object", "-t", "tree", "/dev/null"}) : record_.base;
        const std::string stat =
            own_.attempt({"diff", "--stat=120,80,100", "--summary", base, kTipRef}).output;
        collected.changed.stat = redactor(first_chars(stat, 12'000));
        std::string diff = own_.attempt({"diff", base, kTipRef}, kMaxDiffBytes).output;
        if (diff.size() >= kMaxDiffBytes) {
            diff.erase(diff.rfind('\n') + 1);
            diff += "[pastor: the diff goes on past 8 MiB; keep it as a branch to see the rest]\n";
        }
        collected.diff = redactor(diff);
        // A secret that one commit adds and the next removes would be pushed all the same.
        const std::string history =
            own_.attempt({"log", "--patch", "--text", "--unified=0",
                          record_.base.empty() ? kTipRef : base + ".." + kTipRef},
                         kMaxDiffBytes)
                .output;
        collected.changed.has_secrets =
            history.size() >= kMaxDiffBytes || redactor(history) != history;
    }

    const WorkspaceFolder& folder_;
    WorkspaceRecord record_;
    const StringMap& environment_;
    TaskId task_;
    fs::path view_path_;
    Git view_;
    Git own_;
    bool reads_commits_ = false;
    Strings remarks_;
};

}  // namespace

Collected collect(const WorkspaceFolder& folder, const StringMap& environment,
                  const Redactor& redactor, TaskId task) {
    Collected collected = Collector(folder, environment, task).run(redactor);
    if (!collected.changed.any) {
        folder.clear(environment);
    }
    return collected;
}

bool is_as_collected(const WorkspaceFolder& folder, const StringMap& environment, TaskId task) {
    return Collector(folder, environment, task).finds_nothing_new();
}

}  // namespace pastor
