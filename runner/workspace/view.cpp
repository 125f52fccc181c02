#include "runner/workspace/view.hpp"

#include "core/base/random.hpp"
#include "core/protocol/frames.hpp"
#include "runner/workspace/file_tree.hpp"
#include "runner/workspace/filters.hpp"
#include "runner/workspace/removal.hpp"
#include "runner/workspace/source.hpp"

namespace pastor {
namespace {

/// A diff takes up to this many bytes of memory for each byte of a file of empty lines.
constexpr std::int64_t kDiffBlowUp = 128;

GitSettings saved_settings(const WorkspaceFolder& folder, const WorkspaceRecord& record,
                           const StringMap& environment) {
    const fs::path file = users_settings(folder.repository());
    if (record.source.empty()) {
        make_repository(folder.repository(), {}, "", true);
    }
    if (!fs::exists(file)) {  // It has no repo, or release 1.0.0 made it.
        write_file(file, GitSettings::of(Git::as_user(record.source, environment)).text());
    }
    return GitSettings::in_file(file, environment);
}

}  // namespace

View::View(const WorkspaceFolder& folder, const StringMap& environment,
           std::optional<std::int64_t> memory, Scope scope)
    : folder_(folder),
      record_(folder.load().value()),
      environment_(environment),
      memory_(memory),
      path_(folder.path / (scope == Scope::while_running ? "view-" + random_hex(8) : "view.git")),
      users_(saved_settings(folder, record_, environment)) {
    if (scope != Scope::collected_only) {
        overlay_.emplace(record_,
                         scope == Scope::whole ? Overlay::Access::write : Overlay::Access::read);
    }
    remove_tree(path_);
    find_task_repo();
    configure();
}

View::~View() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
}

void View::find_task_repo() {
    const bool is_sound =
        !record_.source.empty() && has_its_git_folder(record_) &&
        (record_.is_worktree() || has_only_own_objects(record_.git_dir, record_.borrowed));
    Strings alternates = record_.borrowed;
    if (is_sound && !record_.is_worktree()) {
        alternates.push_back(fs::path(record_.git_dir) / "objects");
    }
    make_repository(path_, alternates, record_.base, true);
    copy_shallow_list(folder_.repository(), path_);
    if (is_sound) {
        const TaskRepo repo(record_.git_dir, record_.checkout, environment_);
        head_ = repo.git().commit("HEAD");
        if (head_ && objects().ask({"rev-list", "--count", *head_, "^" + record_.base})) {
            task_repo_ = repo;
        } else {
            head_.reset();
        }
    }
}

fs::path View::as_task_sees(const fs::path& folder, const fs::path& file) const {
    const fs::path copy = fs::weakly_canonical(folder_.git_copies()) /
                          folder_.copy_of(folder / *file.begin()).filename();
    if (!is_present(copy)) {
        return folder / file;
    }
    return file.has_parent_path() ? copy / file.filename() : copy;
}

GitSettings View::tasks_settings() const {
    if (!task_repo_) {
        return {};
    }
    Git git = Git::without_user_config({}, environment_).sealed("/dev/null");
    for (const fs::path& file :
         {as_task_sees(record_.is_worktree() ? record_.source : record_.git_dir, "config"),
          as_task_sees(record_.git_dir, "config.worktree")}) {
        git = is_plain_file(file) ? git.setting("include.path", file) : git;
    }
    return GitSettings::parse(
        split(git.attempt({"config", "-z", "--get-regexp", R"(^core\.)"}).output, '\0'));
}

/// A link could lead to a file that the task's sandbox does not have.
bool View::may_read(const fs::path& file) const {
    std::error_code absent;
    return record_.is_enclosed ? is_plain_file(file) : fs::is_regular_file(file, absent);
}

void View::configure() {
    const GitSettings tasks = tasks_settings();
    is_sparse_ = tasks.is_on("core.sparsecheckout");
    const GitSettings filters = filters_for(record_, users_);
    has_filters_ = !filters.entries.empty();

    GitSettings settings = users_.only(is_about_content);
    settings.add(tasks.only(is_about_content));
    for (const char* key : {"core.excludesfile", "core.attributesfile"}) {
        settings.add(key, personal_file(users_, key, environment_));
        const fs::path file = fs::path(record_.checkout) /
                              expand_home(tasks.value(key), variable(environment_, "HOME"));
        if (may_read(file) && (!record_.is_enclosed || begins_with(file, record_.checkout))) {
            settings.add(key, file);
        }
    }
    settings.add(filters);
    settings.add({{{"core.safecrlf", "false"},
                   {"core.untrackedcache", "false"},
                   {"core.splitindex", "false"},
                   {"core.fsync", "none"},
                   {"lfs.storage", folder_.repository() / "lfs"}}});
    write_file(path_ / "config", read_file(path_ / "config", 4096).value() + settings.text());

    fs::create_directory(path_ / "info");
    for (const char* list : {"info/exclude", "info/attributes"}) {
        const fs::path file = as_task_sees(
            record_.is_worktree() || !task_repo_ ? record_.source : record_.git_dir, list);
        if (!record_.source.empty() && may_read(file)) {
            fs::copy_file(file, path_ / list);
        }
    }
    // First, so that the task can still take a file back in.
    if (const fs::path list = path_ / "info/exclude"; !record_.made.empty()) {
        const std::string own = read_file(list, 8 << 20).value_or("");
        fs::remove(list);
        write_file(list, join(record_.made, "\n") + "\n" + own);
    }
}

std::int64_t View::big_file_bytes() const {
    const auto most = static_cast<std::int64_t>(kMaxDiffBytes);
    return memory_ ? std::min(most, *memory_ / kDiffBlowUp) : most;
}

Git View::bounded(const Git& git) const {
    const Git streaming = git.setting("core.bigFileThreshold", std::to_string(big_file_bytes()))
                              .setting("core.packedGitWindowSize", "16m")
                              .setting("core.packedGitLimit", "128m");
    return memory_ ? streaming.with("GIT_ALLOC_LIMIT", std::to_string(*memory_)) : streaming;
}

Git View::objects() const { return bounded(Git::without_user_config(path_, environment_)); }

Git View::files() const {
    const Git git = has_filters_
                        ? bounded(Git::as_user(path_, environment_).configured_by("/dev/null"))
                              .with("GIT_NO_REPLACE_OBJECTS", "1")
                        : objects().sealed(path_);
    return git.in(record_.checkout);
}

Git View::own() const {
    return bounded(is_partial_clone(users_)
                       ? own_git(folder_.repository(), environment_)
                       : Git::without_user_config(folder_.repository(), environment_));
}

}  // namespace pastor
