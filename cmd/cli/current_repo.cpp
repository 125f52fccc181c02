#include "cmd/cli/current_repo.hpp"

#include "cmd/cli/output.hpp"
#include "core/api/repo.hpp"
#include "core/base/process.hpp"

namespace pastor::cli {
namespace {

Captured git_in(const fs::path& root, Strings arguments) {
    arguments.insert(arguments.begin(), {"git", "--no-optional-locks"});
    return capture_apart({std::move(arguments), current_environment(), root},
                         std::chrono::minutes(2), 64 << 20);
}

std::string uncommitted_in(const fs::path& root) {
    Strings entries = split(
        git_in(root, {"status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal"})
            .output,
        '\0');
    for (std::string& entry : entries) {
        entry.erase(0, 3);
    }
    return some_of(entries, 5);
}

/// A head of an earlier release has no such key.
std::optional<bool> ask_for_current_repo(const Invocation& call) {
    try {
        return call.head
            .call(api::RepoDefault{},
                  call.has("--dry-run") ? IfDown::read_store : IfDown::start_head)
            .use_current_repo;
    } catch (const Error& refusal) {
        return refusal.code() == "usage_error" ? false : throw;
    }
}

}  // namespace

std::optional<fs::path> repo_around(const fs::path& folder) {
    std::error_code absent;
    for (fs::path top = folder; top.has_relative_path(); top = top.parent_path()) {
        if (fs::exists(top / ".git", absent)) {
            return fs::equivalent(top, variable("HOME"), absent) ? std::nullopt
                                                                 : std::optional(top);
        }
    }
    return std::nullopt;
}

std::string from_home(const fs::path& path) {
    std::error_code absent;
    const fs::path home = fs::canonical(variable("HOME"), absent);
    return home.has_relative_path() && begins_with(path, home) && path != home
               ? "~" / path.lexically_relative(home)
               : path;
}

void start_from_head_of(const fs::path& root, Request& request) {
    request.repo = from_home(root);
    request.is_heads_repo = true;
    if (request.ref) {
        return notify(
            printable_line(fmt::format("starting from {} of {}", *request.ref, *request.repo)));
    }
    const Captured found = git_in(root, {"rev-parse", "HEAD", "--abbrev-ref", "HEAD"});
    const Strings head = split(found.output, '\n');
    if (!found.succeeded || head.size() != 2) {
        throw Error("usage_error", "{} has no commit to start from; make one, or add --no-repo",
                    *request.repo);
    }
    request.commit = head[0];
    notify(
        printable_line(fmt::format("starting from {:.12}{} of {}", head[0],
                                   head[1] == "HEAD" ? "" : " (" + head[1] + ")", *request.repo)));
    if (const std::string left = uncommitted_in(root); !left.empty()) {
        notify(printable_line("left out, since it is not committed: " + left));
    }
}

void use_current_repo(const Invocation& call, api::TaskRun& run) {
    std::error_code gone;
    const auto root = Endpoint::current_task() ? std::nullopt : repo_around(fs::current_path(gone));
    const auto is_wanted = root ? ask_for_current_repo(call) : false;
    run.is_in_repo = !is_wanted && !call.json();
    if (!root || is_wanted != true) {
        return;
    }
    if (call.head.remote()) {
        throw Error("usage_error",
                    "the head is on another computer, and cannot read the repo that you are in; "
                    "name one with --repo, or add --no-repo");
    }
    start_from_head_of(*root, run.request);
}

}  // namespace pastor::cli
