#include "runner/workspace/check_out.hpp"

#include "agents/adapter.hpp"
#include "core/base/error.hpp"
#include "core/base/random.hpp"
#include "runner/workspace/clone.hpp"
#include "runner/workspace/filters.hpp"
#include "runner/workspace/removal.hpp"
#include "runner/workspace/seed.hpp"

namespace pastor {
namespace {

SourceRepo source_for(const WorkspaceFolder& folder, const Plan& plan, const fs::path& outer,
                      const StringMap& environment) {
    return plan.repo_from_head
               ? receive_seed(folder.claims(), plan.launch, outer / "source.git", environment)
               : find_source(plan.repo.value(), outer.parent_path(), environment);
}

class Maker {
public:
    Maker(const WorkspaceFolder& folder, const Plan& plan, const StringMap& environment,
          WorkspaceRecord& record)
        : folder_(folder),
          plan_(plan),
          environment_(environment),
          record_(record),
          source_(source_for(folder, plan, record.outer, environment)),
          users_(source_.git(environment)) {}

    void run() {
        record_.checkout = fs::path(record_.outer) / "work" / source_.name;
        record_.prefix = source_.prefix;
        record_.source = source_.git_dir;
        record_.root = source_.root;
        record_.origin = source_.origin;
        record_.identity = identity_in(source_.settings);
        record_.branch = plan_.branch;
        record_.is_enclosed = plan_.containment.enclosed();
        make_own_repository();
        const bool is_worktree = plan_.containment.level == Isolation::worktree;
        const StartingPoint start =
            choose_start(source_, {folder_.repository(), plan_.ref, is_worktree, folder_.claims()},
                         environment_);
        record_.trusted = start.trusted;
        record_.base = start.base;
        if (is_worktree) {
            add_worktree();
            fill(Git::as_user(record_.git_dir, environment_));
        } else {
            add_clone(start);
        }
        if (adapter_for(plan_.kind).converses() && (plan_.ref || plan_.containment.enclosed())) {
            copy_instructions();
        }
    }

private:
    /// Its objects lie beside the checkout, which borrows them and cannot see the runner's folder.
    void make_own_repository() {
        const fs::path objects = fs::path(record_.outer) / "objects";
        fs::create_directories(objects);
        fs::create_directories(folder_.repository());
        fs::create_directory_symlink(objects, folder_.repository() / "objects");
        record_.borrowed = source_.objects;
        record_.borrowed.push_back(objects);
    }

    void add_worktree() {
        const Fd lock = lock_repository(source_.git_dir);
        if (plan_.branch == default_branch_of(plan_.task)) {  // Another head may have that name.
            for (int number = 2; users_.commit("refs/heads/" + record_.branch); ++number) {
                record_.branch = fmt::format("{}-{}", plan_.branch, number);
            }
        }
        const std::string& branch = record_.branch;
        if (const auto existing = users_.commit("refs/heads/" + branch); !existing) {
            users_({"branch", "--no-track", branch, record_.base});
            record_.own_branch = branch;
        } else if (plan_.ref) {
            throw Error("runtime_error",
                        "the branch {} exists already; choose another with --branch", branch);
        } else if (is_checked_out(users_, branch)) {
            throw Error("runtime_error",
                        "the branch {} is checked out already; keep or discard the task that has "
                        "it, or choose another with --branch",
                        branch);
        } else {
            record_.base = *existing;
        }
        folder_.save(record_);
        users_({"worktree", "add", "--quiet", "--no-checkout", record_.checkout, branch});
        record_.git_dir = fs::canonical(fs::path(record_.checkout) /
                                        trim(read_file(fs::path(record_.checkout) / ".git", 8192)
                                                 .value()
                                                 .substr(std::string_view("gitdir:").size())));
    }

    void add_clone(const StartingPoint& start) {
        record_.git_dir = fs::path(record_.checkout) / ".git";
        make_clone(source_, start, record_, environment_);
        // The clone's own config has no logins, and whatever is fetched now is not the task's.
        const fs::path settings = folder_.repository() / "checkout-config";
        write_file(settings,
                   source_.settings
                       .only([](const std::string& key) { return !key.starts_with("filter."); })
                       .text());
        const Git git = Git::as_user(record_.git_dir, environment_)
                            .with("GIT_OBJECT_DIRECTORY", record_.borrowed.back())
                            // Git LFS links to the user's objects, which a sandbox must not write.
                            .setting("lfs.storage", fs::path(record_.outer) / "lfs")
                            .setting("lfs.skipDownloadErrors", "true");
        fill(record_.is_enclosed ? git.configured_by(settings) : git);
    }

    void fill(Git git) const {
        for (const auto& [key, value] : filters_for(record_, source_.settings).entries) {
            git = git.setting(key, value);
        }
        // git-crypt looks for its keys in each worktree's own git folder.
        if (const fs::path keys = source_.git_dir / "git-crypt";
            !record_.is_enclosed && fs::exists(keys)) {
            fs::create_directory_symlink(keys, record_.git_dir / keys.filename());
        }
        git.in(record_.checkout)({"reset", "--quiet", "--hard", "--no-recurse-submodules"});
    }

    /// In a partial clone, reading a file may take a fetch.
    Git without_filters() const {
        Git git = own_git(folder_.repository(), environment_);
        for (const auto& name : source_.settings.subsections("filter")) {
            git = git.setting("filter." + name + ".smudge", "")
                      .setting("filter." + name + ".process", "")
                      .setting("filter." + name + ".required", "false");
        }
        return git;
    }

    void copy_instructions() const {
        fs::create_directories(folder_.instructions());
        const Git git = without_filters()
                            .with("GIT_INDEX_FILE", folder_.instructions() / ".index")
                            .in(folder_.instructions());
        git({"read-tree", record_.trusted});
        Strings command{"checkout-index", "--force", "--"};
        const std::string listed =
            git({"ls-files", "-z", "--", ":(glob)**/CLAUDE.md", ":(glob)**/AGENTS.md",
                 ":(glob)**/GEMINI.md", ":(glob)**/.claude/settings.json"});
        for (auto& path : split(listed, '\0')) {
            command.push_back(std::move(path));
        }
        git(command);
        fs::create_directories(folder_.instructions() / record_.prefix);
        fs::create_directory(folder_.instructions() / ".git");  // Marks the root, as in any clone.
    }

    const WorkspaceFolder& folder_;
    const Plan& plan_;
    const StringMap& environment_;
    WorkspaceRecord& record_;
    SourceRepo source_;
    Git users_;
};

WorkspaceRecord saved_for(const Plan& plan, const WorkspaceFolder& folder,
                          const StringMap& environment, WorkspaceRecord record) {
    record.checked_out = record.in_use = true;
    record.no_touch.clear();
    const std::string home = variable(environment, "HOME");
    const fs::path repo = expand_home(plan.repo.value_or(""), home);
    for (const auto& written : plan.containment.no_touch) {
        const fs::path path = repo / expand_home(written, home);
        if (plan.repo && begins_with(path.parent_path(), repo)) {
            record.no_touch.push_back(record.prefix / path.lexically_relative(repo));
        }
    }
    folder.save(record);
    return record;
}

}  // namespace

WorkspaceRecord check_out(const WorkspaceFolder& folder, const Plan& plan,
                          const StringMap& environment) {
    if (auto earlier = folder.load(); earlier && earlier->checked_out) {
        return saved_for(plan, folder, environment, std::move(*earlier));
    }
    remove_workspace(folder, environment);
    WorkspaceRecord record = folder.load().value_or(WorkspaceRecord{});
    if (record.outer.empty()) {
        const fs::path work = fs::path(variable(environment, "HOME")) / "pastor-work";
        make_private_folder(work);
        record.outer =
            fs::canonical(work) / fmt::format("{}-{}", task_name(plan.task), random_hex(4));
    }
    folder.save(record);
    try {
        if (plan.repo) {
            Maker(folder, plan, environment, record).run();
        } else {
            record.checkout = fs::path(record.outer) / "work";
            record.is_enclosed = plan.containment.enclosed();
            record.identity = identity_in(GitSettings::of(Git::as_user({}, environment)));
            fs::create_directories(record.checkout);
        }
    } catch (const std::exception&) {
        remove_workspace(folder, environment);
        throw;
    }
    return saved_for(plan, folder, environment, std::move(record));
}

}  // namespace pastor
