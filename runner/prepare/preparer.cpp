#include "runner/prepare/preparer.hpp"

#include <sys/file.h>

#include "runner/checks/subject.hpp"
#include "runner/prepare/cache_key.hpp"
#include "runner/prepare/fill.hpp"
#include "runner/prepare/recipe.hpp"
#include "runner/prepare/store.hpp"
#include "runner/round/secrets.hpp"
#include "runner/workspace/durability.hpp"
#include "runner/workspace/file_tree.hpp"

namespace pastor {
namespace {

/// Fewer are copied in a moment, and a plain folder is easier to look into.
constexpr std::int64_t kFilesWorthAnOverlay = 2000;
constexpr std::chrono::milliseconds kLockRetry{50};

PreparedCache cache_beside(const WorkspaceRecord& record) {
    return PreparedCache(fs::path(record.outer).parent_path());
}

event::Ended failure_of_setup(event::Ended ended, Seconds timeout) {
    if (ended.how == Ending::timed_out) {
        return {Ending::failed, fmt::format("its set-up took more than {}; raise setup_timeout",
                                            format_duration(timeout))};
    }
    if (ended.how != Ending::lacking) {
        ended.how = Ending::failed;
        ended.reason = "its set-up failed: " + ended.reason;
    }
    return ended;
}

/// Whether the set-up may reach a host that the task may not.
bool setup_reaches_more(const Plan& plan) {
    const Strings& hosts = plan.preparation.repo.setup_network;
    return plan.containment.enclosed() &&
           std::any_of(hosts.begin(), hosts.end(), [&](const std::string& host) {
               return !contains(plan.containment.sandbox.network, host);
           });
}

}  // namespace

Preparer::Preparer(Loop& loop, const Plan& plan, const RoundFolder& round, const StringMap& login,
                   Journal& journal, std::optional<Overlay>& overlay, Handlers handlers)
    : loop_(loop),
      plan_(plan),
      round_(round),
      login_(login),
      journal_(journal),
      overlay_(overlay),
      handlers_(std::move(handlers)),
      retry_(loop) {}

void Preparer::start(bool on_head_machine) {
    on_head_machine_ = on_head_machine;
    or_fail([&] {
        workspace_.emplace(WorkspaceFolder::of(round_.claims(), plan_), plan_, login_);
        workspace_->make_git_folder();
        if (plan_.repo) {
            choose();
        } else {
            finish();
        }
    });
}

void Preparer::choose() {
    NewWorkspace& workspace = workspace_.value();
    WorkspaceRecord& record = workspace.record();
    record.recipe = repos_recipe(plan_, workspace.objects(), record.trusted, record.prefix,
                                 workspace.warnings());
    recipe_ = recipe_for(plan_, record.recipe);
    record.setup = recipe_.setup;
    if (!recipe_.services.empty()) {
        require_may_run_outside_code(plan_, "the repo's services");
    }
    if (plan_.will_be_checked || (!record.recipe.checks.empty() && plan_.mode != Mode::read_only)) {
        require_may_run_outside_code(plan_, "its checks");
    }
    if (const auto tests =
            plan_.check ? compare_tests(workspace.objects(), plan_, record.prefix) : std::nullopt) {
        journal_.record(*tests);
    }
    if (!recipe_.setup && (plan_.preparation.repo.name.empty() || !may_overlay())) {
        workspace.check_out_files();
        return finish();
    }
    const Plan setup = plan_setup(plan_, recipe_, true);
    const auto key_of = [&](const std::string& commit) {
        return cache_key_of(workspace, plan_, recipe_.setup ? &setup : nullptr, commit, login_);
    };
    key_ = key_of(record.trusted);
    const bool is_cached = cache_beside(record).has(key_);
    if (is_cached && refuse_doctored(cache_beside(record).folder_of(key_))) {
        return;
    }
    std::string commit = record.base;
    std::string key = commit == record.trusted ? key_ : key_of(commit);
    // An agent that could write an install script would gain the set-up's network.
    if (key != key_ && recipe_.setup && plan_.change && setup_reaches_more(plan_)) {
        commit = plan_.change->foundation;
        if (const std::string own = std::exchange(key, key_of(commit)); own != key) {
            workspace.warnings().emplace_back(
                "the set-up ran without the task's changes, since an agent's code gets no "
                "setup_network; to install what it has added, put those hosts in sandbox.network");
        }
    }
    // With `--ref HEAD`, what counts as the default branch is whatever the user has checked out.
    const bool is_shared = key == key_ && (is_cached || plan_.ref != "HEAD");
    if (!recipe_.setup &&
        !(is_shared && (is_cached || std::ssize(workspace.objects().list(
                                         {"ls-tree", "-r", "-z", "--name-only", record.trusted})) >=
                                         kFilesWorthAnOverlay))) {
        workspace.check_out_files();
        finish();
    } else if (is_shared) {
        await_lock();
    } else {
        require_may_run_outside_code(plan_, "the repo's set-up");
        journal_.show(
            "[its commit differs from the default branch in what the set-up depends on, so it is "
            "set up alone]\n");
        const bool is_as_users =
            plan_.commit && (commit == plan_.commit || key == key_of(*plan_.commit));
        build({fs::path(record.outer) / "prepared"}, is_as_users ? *plan_.commit : commit);
    }
}

bool Preparer::refuse_doctored(const PreparedCopy& prepared) {
    const bool applies =
        plan_.check && plan_.check->subject == CheckSubject::change && recipe_.setup;
    const Strings files =
        applies ? files_over_prepared(*workspace_, prepared, plan_.change.value()) : Strings{};
    if (!files.empty()) {
        fail({Ending::failed,
              fmt::format(
                  "the change has {}, in the place of what the set-up makes; take that out of it",
                  printable_line(some_of(files))),
              1});
    }
    return !files.empty();
}

bool Preparer::may_overlay() {
    if (!may_overlay_) {
        may_overlay_ = plan_.containment.level == Isolation::sandbox &&
                       plan_.preparation.repo.overlay &&
                       can_mount_overlay(workspace_->record().outer);
    }
    return *may_overlay_;
}

void Preparer::await_lock() {
    lock_ = cache_beside(workspace_->record()).try_lock(key_);
    if (!lock_) {
        if (recipe_.setup && !std::exchange(has_waited_, true)) {
            journal_.show("[waiting for another task, which runs the same set-up]\n");
        }
        retry_.set(kLockRetry, [this] { or_fail([&] { await_lock(); }); });
    } else if (lock_->is_made) {
        use(lock_->folder, load_manifest(lock_->folder).value(), true);
    } else {
        build(lock_->folder, workspace_->record().trusted);
    }
}

void Preparer::build(const PreparedCopy& into, const std::string& commit) {
    building_ = into;
    scratch_ = workspace_->make_scratch_clone(commit);
    fs::create_directories(into.path);
    fs::copy_file(fs::path(scratch_.git_dir) / "index", into.index());
    if (!recipe_.setup) {
        return store();
    }
    // The default branch and the user's own commit are trusted with secrets, and no other code.
    const bool with_secrets = lock_ || commit == plan_.commit;
    const Plan plan = plan_setup(plan_, recipe_, with_secrets);
    if (!with_secrets && !plan_.preparation.repo.setup_env.empty()) {
        journal_.show("[outside code gets none of setup_env]\n");
    }
    for (const auto& name : plan.pass_env) {
        if (const std::string value = variable(login_, name); value.empty()) {
            throw Error("lacking",
                        "setup_env names {}, which the login does not set; export it there", name);
        } else if (is_worth_hiding(value)) {
            secrets_[name] = value;
        }
    }
    if (scratch_.is_enclosed) {
        scratch_.home = fs::path(scratch_.outer) / "make/.home";
        fs::create_directory(scratch_.home);
    }
    workspace_->folder().of_setup().save(scratch_);
    journal_.show(fmt::format("[set-up: {}]\n", printable_line(clip(trim(*recipe_.setup), 500))));
    run_.emplace(
        loop_, round_, plan, login_, on_head_machine_, journal_,
        [this, began = current_time()](const event::Ended& ended) {
            run_.reset();
            if (stopped_ || ended.how != Ending::finished) {
                return fail(stopped_.value_or(
                    failure_of_setup(ended, plan_.preparation.repo.setup_timeout)));
            }
            journal_.show(fmt::format("[set-up took {}]\n",
                                      format_duration(seconds_between(began, current_time()))));
            or_fail([&] { store(); });
        });
}

void Preparer::store() {
    const fs::path outer = workspace_->record().outer;
    PreparedManifest manifest = store_prepared(*workspace_, scratch_, secrets_, building_);
    remove_tree(outer / "make");
    remove_tree(workspace_->folder().of_setup().path);
    const bool fits = manifest.about.bytes <= plan_.max_repo_cache;
    if (lock_ && fits) {
        manifest.about.repo =
            plan_.preparation.repo.name.empty() ? plan_.repo.value() : plan_.preparation.repo.path;
        manifest.about.isolation = name_of(plan_.containment.level);
        manifest.about.made_at = current_time();
        sync_file_systems({building_.path});
        save_file(building_.manifest(), json_line(manifest));
        ::flock(lock_->descriptor.get(), LOCK_SH);
        if (const auto left = cache_beside(workspace_->record()).shrink_to(plan_.max_repo_cache);
            left > plan_.max_repo_cache) {
            workspace_->warnings().push_back(
                fmt::format("prepared repos take {}, more than max_repo_cache, until the tasks "
                            "that use them are kept or discarded",
                            format_size(left)));
        }
        return use(building_, manifest, true);
    }
    if (lock_) {
        workspace_->warnings().push_back(
            fmt::format("what the set-up made takes {}, so it is not cached; raise max_repo_cache",
                        format_size(manifest.about.bytes)));
    }
    use(building_, manifest, false);
}

void Preparer::use(const PreparedCopy& prepared, const PreparedManifest& manifest, bool is_cached) {
    if (!building_.path.empty() && refuse_doctored(prepared)) {
        return;
    }
    const bool is_overlay = is_cached && manifest.files >= kFilesWorthAnOverlay && may_overlay();
    fill_from_prepared(*workspace_, prepared, manifest, is_overlay ? &overlay_ : nullptr);
    if (!is_cached) {
        remove_tree(prepared.path);
    }
    lock_.reset();
    Strings& warnings = workspace_->warnings();
    warnings.insert(warnings.end(), manifest.warnings.begin(), manifest.warnings.end());
    if (const std::string& home = workspace_->record().home;
        !home.empty() && plan_.containment.sandbox.home) {
        Strings folders;
        for (const auto& entry : fs::directory_iterator(home)) {
            folders.push_back("~" / entry.path().filename());
        }
        warnings.push_back(fmt::format(
            "the set-up made {}, so it has that in place of what sandbox.home keeps there",
            join(folders, ", ")));
    }
    if (plan_.preparation.repo.submodules && !workspace_->record().is_worktree()) {
        Git::without_user_config({}, login_)
            .in(workspace_->record().checkout)
            .attempt({"submodule", "--quiet", "init"});
    }
    finish();
}

void Preparer::finish() {
    WorkspaceRecord record = workspace_->finish();
    const Strings warnings = workspace_->warnings();
    workspace_.reset();
    handlers_.ready(std::move(record), warnings);
}

void Preparer::fail(const event::Ended& why) {
    retry_.cancel();
    overlay_.reset();
    lock_.reset();
    workspace_.reset();
    handlers_.failed(why);
}

void Preparer::or_fail(const Callback& work) {
    try {
        work();
    } catch (const std::exception& failure) {
        fail({from_name<Ending>(code_of(failure)).value_or(Ending::failed), failure.what()});
    }
}

void Preparer::obey(const Order& order) {
    if (std::holds_alternative<order::Stop>(order)) {
        stop({Ending::stopped, "it was stopped"});
    } else if (run_ && std::holds_alternative<order::Answer>(order)) {
        run_->tell(order);
    }
}

void Preparer::stop(const event::Ended& why) {
    if (!run_) {
        return fail(why);
    }
    stopped_ = why;
    run_->tell(order::Stop{});
}

}  // namespace pastor
