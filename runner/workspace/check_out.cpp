#include "runner/workspace/check_out.hpp"

#include <fcntl.h>

#include "agents/adapter.hpp"
#include "core/base/process.hpp"
#include "core/base/random.hpp"
#include "runner/checks/subject.hpp"
#include "runner/workspace/clone.hpp"
#include "runner/workspace/commit_files.hpp"
#include "runner/workspace/durability.hpp"
#include "runner/workspace/filters.hpp"
#include "runner/workspace/import.hpp"
#include "runner/workspace/removal.hpp"
#include "runner/workspace/seed.hpp"
#include "runner/workspace/submodules.hpp"

namespace pastor {
namespace {

/// All workspaces have paths of one length, so that a set-up's files can be moved between them.
std::string outer_name(TaskId task) {
    constexpr std::size_t kLength = 14;
    const std::string start = task_name(task) + "-";
    return start + random_hex(std::max(kLength, start.size() + 4) - start.size());
}

/// The one that its last workspace had, on whichever machine, if that is free here.
std::string outer_name_for(const Plan& plan, const fs::path& work) {
    std::string fresh = outer_name(plan.task);
    for (const auto& name : split(plan.earlier_checkout, '/')) {
        if (name.size() == fresh.size() && name.starts_with(task_name(plan.task) + "-") &&
            !fs::exists(fs::symlink_status(work / name))) {
            return name;
        }
    }
    return fresh;
}

SourceRepo source_for(const WorkspaceFolder& folder, const Plan& plan, const fs::path& outer,
                      const StringMap& environment) {
    if (!plan.repo_from_head) {
        return find_source(plan.repo.value(), outer.parent_path(), environment);
    }
    const std::string name = "head-" + short_hash(folder.claims().string() + plan.repo.value());
    return receive_seed(folder.claims(), plan.launch,
                        outer.parent_path() / "cache" / name / "repo.git", environment);
}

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

std::optional<WorkspaceRecord> reopen_workspace(const WorkspaceFolder& folder, const Plan& plan,
                                                const StringMap& environment) {
    // A workspace that was kept may be on its way out.
    const Fd lock = lock_repository(folder.path);
    auto earlier = folder.load();
    if (!earlier || !earlier->checked_out) {
        return std::nullopt;
    }
    if (!plan.kept_tip.empty()) {
        earlier->kept = plan.kept_tip;
    }
    return plan.visit ? earlier : saved_for(plan, folder, environment, std::move(*earlier));
}

NewWorkspace::NewWorkspace(WorkspaceFolder folder, const Plan& plan, const StringMap& environment)
    : folder_(std::move(folder)), plan_(plan), environment_(environment) {
    const Fd lock = lock_repository(folder_.path);
    remove_workspace(folder_, environment);
    record_ = folder_.load().value_or(WorkspaceRecord{});
    if (record_.outer.empty()) {
        const fs::path work = fs::path(variable(environment, "HOME")) / "pastor-work";
        make_private_folder(work);
        record_.outer = fs::canonical(work) / outer_name_for(plan, work);
    }
    record_.in_use = true;
    folder_.save(record_);
    record_.is_enclosed = plan.containment.enclosed();
}

NewWorkspace::~NewWorkspace() {
    try {
        if (!is_finished_) {
            remove_workspace(folder_, environment_);
        }
    } catch (const std::exception&) {
        // The head has it tidied once the round has ended.
    }
}

void NewWorkspace::make_git_folder() {
    if (!plan_.repo) {
        return make_plain_folder();
    }
    // A check is to have the very repo and default branch that its change had.
    auto model = plan_.is_scratch && plan_.change && !plan_.repo_from_head
                     ? local_record_of(folder_.claims(), *plan_.change)
                     : std::nullopt;
    if (model && model->default_branch.empty()) {
        model.reset();
    }
    const SourceRepo& source = source_.emplace(
        model ? source_of({folder_.claims(), plan_.change->task}, *model, environment_)
              : source_for(folder_, plan_, record_.outer, environment_));
    record_.checkout = fs::path(record_.outer) / "work" / source.name;
    record_.prefix = source.prefix;
    record_.source = source.git_dir;
    record_.root = source.root;
    record_.origin = source.origin;
    record_.remote = source.remote;
    record_.identity = identity_in(source.settings);
    record_.branch = plan_.branch;
    make_own_repository();
    // A worktree would need the change in the user's repo, where nobody has kept it.
    const bool is_worktree =
        plan_.containment.level == Isolation::worktree && !plan_.change && !plan_.is_scratch;
    // A pull request outlives the branch that its task began at.
    const auto ref = plan_.change && plan_.change->is_pushed ? std::nullopt : plan_.ref;
    start_ = choose_start(
        source,
        {folder_.repository(), ref, is_worktree, folder_.claims(), plan_.commit, model.has_value()},
        environment_);
    record_.trusted = start_.trusted;
    record_.base = start_.base;
    record_.default_branch = start_.default_branch;
    if (plan_.change) {
        start_at_change();
    }
    // A clone's own config has no logins, and whatever is fetched for it is not the task's.
    write_file(
        folder_.repository() / "checkout-config",
        source.settings.only([](const std::string& key) { return !key.starts_with("filter."); })
            .text());
    if (is_worktree) {
        add_worktree();
    } else {
        record_.git_dir = fs::path(record_.checkout) / ".git";
        make_clone(source, start_, record_, environment_);
    }
}

void NewWorkspace::make_plain_folder() {
    record_.checkout = fs::path(record_.outer) / "work";
    record_.identity = identity_in(GitSettings::of(Git::as_user({}, environment_)));
    fs::create_directories(record_.checkout);
    if (plan_.change && !plan_.change->tip.empty()) {
        make_repository(folder_.repository(), {}, "", true);
        import_change(folder_, record_, plan_, environment_);
        Git::without_user_config(folder_.repository(), environment_)
            .with("GIT_INDEX_FILE", folder_.repository() / "scratch-index")
            .in(record_.checkout)({"read-tree", "--reset", "-u", plan_.change->tip});
    }
}

/// Until the workspace is finished, its `base` is the commit that it is to have checked out.
void NewWorkspace::start_at_change() {
    import_change(folder_, record_, plan_, environment_);
    record_.foundation = plan_.change->foundation;
    record_.pushed = plan_.change->is_pushed ? plan_.change->tip : "";
    record_.base = plan_.check ? commit_to_check(objects(), folder_.repository() / "scratch-index",
                                                 plan_, record_.prefix)
                               : plan_.change->tip;
}

/// Leaves the conflicts in the files, for the agent to resolve.
void NewWorkspace::begin_merge(const std::string& commit) const {
    Git git = files().setting("user.name", "pastor").setting("user.email", "pastor@localhost");
    // A driver is a program, which would run on an agent's files outside its sandbox.
    for (const auto& driver : source().settings.subsections("merge")) {
        git = git.setting("merge." + driver + ".driver", "git merge-file %A %O %B");
    }
    const Captured result = git.setting("rerere.enabled", "false")
                                .attempt({"merge", "--quiet", "--no-commit", "--no-ff",
                                          "--no-autostash", "--no-verify-signatures", commit});
    if (!fs::exists(fs::path(record_.git_dir) / "MERGE_HEAD")) {
        throw Error("runtime_error", "its base could not be merged in: {}",
                    first_line(result.errors + result.output));
    }
}

/// Its objects lie beside the checkout, which borrows them and cannot see the runner's folder.
void NewWorkspace::make_own_repository() {
    const fs::path objects = fs::path(record_.outer) / "objects";
    fs::create_directories(objects);
    fs::create_directories(folder_.repository());
    fs::create_directory_symlink(objects, folder_.repository() / "objects");
    record_.borrowed = source().objects;
    record_.borrowed.push_back(objects);
}

void NewWorkspace::add_worktree() {
    const Git users = source().git(environment_);
    const Fd lock = lock_repository(source().git_dir);
    if (plan_.branch == default_branch_of(plan_.task)) {  // Another head may have that name.
        for (int number = 2; users.commit("refs/heads/" + record_.branch); ++number) {
            record_.branch = fmt::format("{}-{}", plan_.branch, number);
        }
    }
    const std::string& branch = record_.branch;
    if (const auto existing = users.commit("refs/heads/" + branch); !existing) {
        users.durably()({"branch", "--no-track", branch, record_.base});
        record_.own_branch = branch;
    } else if (plan_.ref) {
        throw Error("runtime_error", "the branch {} exists already; choose another with --branch",
                    branch);
    } else if (is_checked_out(users, branch)) {
        throw Error("runtime_error",
                    "the branch {} is checked out already; keep or discard the task that has "
                    "it, or choose another with --branch",
                    branch);
    } else {
        record_.base = *existing;
    }
    if (plan_.commit && record_.base != plan_.commit) {
        warnings_.push_back(fmt::format(
            "it starts from the branch {}, which exists, and not from your commit", branch));
    }
    folder_.save(record_);
    users({"worktree", "add", "--quiet", "--no-checkout", record_.checkout, branch});
    record_.git_dir = fs::canonical(fs::path(record_.checkout) /
                                    trim(read_file(fs::path(record_.checkout) / ".git", 8192)
                                             .value()
                                             .substr(std::string_view("gitdir:").size())));
}

Git NewWorkspace::files_of(const WorkspaceRecord& record) const {
    Git git = Git::as_user(record.git_dir, environment_);
    if (!record.is_worktree()) {
        git = git.with("GIT_OBJECT_DIRECTORY", record.borrowed.back())
                  // Git LFS links to the user's objects, which a sandbox must not write.
                  .setting("lfs.storage", fs::path(record.outer) / "lfs")
                  .setting("lfs.skipDownloadErrors", "true");
    }
    if (record.is_enclosed) {
        git = git.configured_by(folder_.repository() / "checkout-config");
    }
    for (const auto& [key, value] : filters_for(record, source().settings).entries) {
        git = git.setting(key, value);
    }
    // git-crypt looks for its keys in each worktree's own git folder.
    if (const fs::path keys = source().git_dir / "git-crypt";
        !record.is_enclosed && fs::exists(keys) && !fs::exists(record.git_dir / keys.filename())) {
        fs::create_directory_symlink(keys, record.git_dir / keys.filename());
    }
    return git.in(record.checkout);
}

void NewWorkspace::check_out(const WorkspaceRecord& record) {
    files_of(record)({"reset", "--quiet", "--hard", "--no-recurse-submodules"});
    if (!plan_.preparation.repo.submodules) {
        return;
    }
    // They are fetched with the user's logins, from wherever that file says.
    const auto list_in = [&](const std::string& commit) {
        return objects().ask({"rev-parse", commit + ":.gitmodules"});
    };
    const bool is_as_users = plan_.commit && (record.base == plan_.commit ||
                                              list_in(record.base) == list_in(*plan_.commit));
    if (!is_as_users && list_in(record.base) != list_in(record.trusted)) {
        warnings_.emplace_back(
            "its .gitmodules differs from the default branch's, so no submodule is checked out");
    } else {
        const Git git = Git::as_user({}, environment_).in(record.checkout);
        // Those about the repo's own remote would count for each submodule's too.
        const fs::path settings = folder_.repository() / "submodule-config";
        write_file(settings, source()
                                 .settings
                                 .only([](const std::string& key) {
                                     return !key.starts_with("filter.") &&
                                            !key.starts_with("remote.") &&
                                            !key.starts_with("branch.");
                                 })
                                 .text());
        check_out_submodules(record.is_enclosed ? git.configured_by(settings) : git,
                             record.checkout);
    }
}

WorkspaceRecord NewWorkspace::make_scratch_clone(const std::string& commit) {
    WorkspaceRecord scratch = record_;
    scratch.checkout = fs::path(record_.outer) / "make" / source().name;
    scratch.git_dir = fs::path(scratch.checkout) / ".git";
    scratch.base = commit;
    scratch.own_branch.clear();
    scratch.branch = start_.default_branch;
    make_clone(source(), start_, scratch, environment_);
    check_out(scratch);
    scratch.checked_out = true;
    return scratch;
}

/// In a partial clone, reading a file may take a fetch.
Git NewWorkspace::objects() const {
    return unfiltered_git(folder_.repository(), source().settings, environment_);
}

void NewWorkspace::copy_instructions() const {
    fs::create_directories(folder_.instructions() / record_.prefix);
    export_files(objects(), record_.trusted,
                 {":(glob)**/CLAUDE.md", ":(glob)**/AGENTS.md", ":(glob)**/GEMINI.md",
                  ":(glob)**/.claude/settings.json"},
                 folder_.instructions());
    fs::create_directory(folder_.instructions() / ".git");  // Marks the root, as in any clone.
}

WorkspaceRecord NewWorkspace::finish() {
    if (source_) {
        const IgnoredFiles ignored =
            source_->sent_files
                ? *source_->sent_files
                : find_ignored_files(*source_, files_to_copy(plan_.preparation, plan_.containment),
                                     environment_);
        const Strings warnings = place_ignored_files(ignored, folder_, record_, files());
        warnings_.insert(warnings_.end(), warnings.begin(), warnings.end());
        if (!record_.made.empty() && !record_.is_worktree()) {
            write_all(
                open_file(fs::path(record_.git_dir) / "info/exclude", O_WRONLY | O_APPEND).get(),
                "\n" + join(record_.made, "\n") + "\n");
        }
        if (adapter_for(plan_.kind).converses() &&
            (plan_.has_untrusted_files() || record_.is_enclosed)) {
            copy_instructions();
        }
        if (plan_.change) {
            record_.base = plan_.change->base;
            if (plan_.change->merges_base) {
                begin_merge(record_.base);
            }
        }
    }
    if (!plan_.is_scratch) {
        mark_unsynced(folder_);
    }
    WorkspaceRecord record = saved_for(plan_, folder_, environment_, record_);
    is_finished_ = true;
    return record;
}

}  // namespace pastor
