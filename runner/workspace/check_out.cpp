#include "runner/workspace/check_out.hpp"

#include "core/base/error.hpp"
#include "core/base/random.hpp"
#include "profiles/adapter.hpp"
#include "runner/workspace/seed.hpp"
#include "runner/workspace/source.hpp"
#include "runner/workspace/start.hpp"

namespace pastor {
namespace {

SourceRepo source_for(const WorkspaceFolder& folder, const Plan& plan, const fs::path& outer,
                      const StringMap& environment) {
    return plan.repo_from_head ? receive_seed(folder.path.parent_path().parent_path(), plan.launch,
                                              outer / "source.git", environment)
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
          users_(Git::as_user(source_.git_dir, environment)),
          own_(Git::bare_of_config(folder.repository(), environment)) {}

    void run() {
        record_.checkout = fs::path(record_.outer) / "work" / source_.name;
        record_.prefix = source_.prefix;
        record_.source = source_.git_dir;
        record_.origin = source_.origin;
        record_.identity = source_.identity;
        make_own_repository();
        gather_ignored();
        try {
            const StartingPoint start =
                choose_start(source_, folder_.repository(), plan_.ref, environment_);
            record_.trusted = start.trusted;
            record_.base = start.base;
            plan_.containment.level == Isolation::worktree ? add_worktree() : clone();
        } catch (const Error&) {
            if (users_.ask({"config", "--bool", "remote.origin.promisor"}) == "true") {
                throw Error("lacking",
                            "{} is a partial clone, which may lack objects; use a full clone, or "
                            "its address",
                            *plan_.repo);
            }
            throw;
        }

        const fs::path index = fs::path(record_.git_dir) / "index";
        if (fs::exists(index)) {
            fs::copy_file(index, folder_.index());
            fs::last_write_time(folder_.index(), fs::last_write_time(index));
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

    /// Read once, so that the task's git and pastor's agree on it, wherever the task runs.
    void gather_ignored() const {
        const std::string config = variable(environment_, "XDG_CONFIG_HOME");
        const std::string usual = (config.empty() ? "~/.config" : config) + "/git/ignore";
        const fs::path personal =
            users_({"config", "--path", "--default", usual, "core.excludesFile"});
        fs::create_directory(folder_.ignored().parent_path());
        write_file(folder_.ignored(),
                   fmt::format("{}\n{}", read_file(personal, 1 << 20).value_or(""),
                               read_file(source_.git_dir / "info/exclude", 1 << 20).value_or("")));
    }

    void add_worktree() {
        if (const auto existing =
                users_.ask({"rev-parse", "--verify", "refs/heads/" + plan_.branch})) {
            // Another head may have left one of that name.
            if (plan_.ref || plan_.branch == default_branch_of(plan_.task)) {
                throw Error("runtime_error",
                            "the branch {} exists already; choose another with --branch",
                            plan_.branch);
            }
            record_.base = *existing;
        } else {
            if (record_.base != source_.head) {
                users_({"-c", "uploadpack.allowAnySHA1InWant=true", "fetch", "--quiet",
                        "--no-write-fetch-head", folder_.repository(), record_.base});
            }
            users_({"branch", "--no-track", plan_.branch, record_.base});
            record_.own_branch = plan_.branch;
            folder_.save(record_);
        }
        if (!users_({"for-each-ref", "--format=%(worktreepath)", "refs/heads/" + plan_.branch})
                 .empty()) {
            throw Error("runtime_error",
                        "the branch {} is checked out already; keep or discard the task that has "
                        "it, or choose another with --branch",
                        plan_.branch);
        }
        users_({"worktree", "add", "--quiet", record_.checkout, plan_.branch});
        const auto filters = users_.ask(
            {"config", "--name-only", "--get-regexp", R"(^filter\..*\.(clean|process)$)"});
        for (const auto& key : split(filters.value_or(""), '\n')) {
            record_.filters.push_back(split(key, '.').at(1));
        }
        record_.git_dir = trim(read_file(fs::path(record_.checkout) / ".git", 8192)
                                   .value()
                                   .substr(std::string_view("gitdir:").size()));
    }

    /// By hand, since `git clone` would bring the source's path along as its origin.
    void clone() {
        const fs::path git_dir = record_.git_dir = fs::path(record_.checkout) / ".git";
        make_repository(git_dir, record_.borrowed, record_.base, false);
        copy_shallow_list(folder_.repository(), git_dir);
        fs::create_directory(git_dir / "info");
        fs::copy_file(folder_.ignored(), git_dir / "info/exclude");
        const std::string refs = users_({"for-each-ref", "--format=%(objectname) %(refname)",
                                         "refs/tags", "refs/remotes/origin"});
        write_file(git_dir / "packed-refs", refs.empty() ? "" : refs + "\n");
        for (const fs::path& ref : {git_dir / "refs/heads" / source_.default_branch,
                                    git_dir / "refs/remotes/origin" / source_.default_branch}) {
            fs::create_directories(ref.parent_path());
            write_file(ref, record_.trusted + "\n");
        }
        StringMap settings = record_.identity;
        if (!source_.origin.empty()) {
            settings.insert({{"remote.origin.url", source_.origin},
                             {"remote.origin.fetch", "+refs/heads/*:refs/remotes/origin/*"}});
        }
        write_file(git_dir / "config",
                   read_file(git_dir / "config", 4096).value() + git_config_text(settings));
        Git::bare_of_config(git_dir, environment_)
            .in(record_.checkout)(
                {"checkout", "--quiet", "--force", "-B", plan_.branch, record_.base});
    }

    void copy_instructions() const {
        fs::create_directories(folder_.instructions());
        const Git git = own_.with("GIT_INDEX_FILE", folder_.instructions() / ".index")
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
    Git own_;
};

WorkspaceRecord saved_for(const Plan& plan, const WorkspaceFolder& folder,
                          const StringMap& environment, WorkspaceRecord record) {
    record.checked_out = true;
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
    folder.clear(environment);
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
            record.identity = identity_in(Git::as_user({}, environment));
            fs::create_directories(record.checkout);
        }
    } catch (const std::exception&) {
        folder.clear(environment);
        throw;
    }
    return saved_for(plan, folder, environment, std::move(record));
}

}  // namespace pastor
