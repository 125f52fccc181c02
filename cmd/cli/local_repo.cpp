#include "cmd/cli/local_repo.hpp"

#include "core/base/error.hpp"
#include "core/base/process.hpp"
#include "core/base/random.hpp"
#include "core/tasks/workspace.hpp"

namespace pastor::cli {
namespace {

constexpr Seconds kGitTimeout = std::chrono::minutes(10);

}  // namespace

Captured LocalRepo::run(Strings argv) const {
    return capture({std::move(argv), current_environment(), root_}, kGitTimeout);
}

Captured LocalRepo::git(Strings arguments) const {
    arguments.insert(arguments.begin(), "git");
    return run(std::move(arguments));
}

std::optional<std::string> LocalRepo::tip_of(const std::string& branch) const {
    const Captured found = git({"rev-parse", "--quiet", "--verify", "refs/heads/" + branch});
    return found.succeeded ? std::optional(std::string(trim(found.output))) : std::nullopt;
}

bool LocalRepo::fetch_commit(const std::string& commit) const {
    Strings remotes = split(git({"remote"}).output, '\n');
    std::stable_partition(remotes.begin(), remotes.end(),
                          [](const std::string& name) { return name == "origin"; });
    return std::any_of(remotes.begin(), remotes.end(), [&](const std::string& remote) {
        return git({"fetch", "--quiet", "--no-write-fetch-head", remote, commit}).succeeded;
    });
}

void LocalRepo::store_lfs_objects(const std::string& commit) const {
    for (const auto& entry : split(git({"ls-tree", commit}).output, '\n')) {
        const std::string blob = split(entry.substr(0, entry.find('\t')), ' ').back();
        const Captured stored =
            run({"sh", "-c", R"(git cat-file blob "$1" | git lfs clean)", "sh", blob});
        if (!stored.succeeded) {
            throw Error("not_kept", "the change has files in Git LFS, which failed here: {}",
                        first_line(stored.output));
        }
    }
}

LocalRepo::LocalRepo(const fs::path& folder) : root_(folder) {
    const Captured root =
        !fs::is_directory(folder) ? Captured{} : git({"rev-parse", "--show-toplevel"});
    if (!root.succeeded) {
        throw Error("not_kept",
                    "{} is not in a git repository; run `keep --here` inside the one to keep it in",
                    root_);
    }
    root_ = trim(root.output);
}

void LocalRepo::take(std::string_view bundle, const std::string& base) const {
    if (!base.empty() && !git({"cat-file", "-e", base}).succeeded && !fetch_commit(base)) {
        throw Error(
            "not_kept",
            "this repo lacks {:.12}, the commit that the task began at; fetch it, and try again",
            base);
    }
    const fs::path file = fs::temp_directory_path() / ("pastor-" + random_hex(12) + ".bundle");
    write_file(file, bundle);
    const Captured unpacked = git({"bundle", "unbundle", file});
    fs::remove(file);
    if (!unpacked.succeeded) {
        throw Error("not_kept", "git cannot read the change: {}", trim(unpacked.output));
    }
    for (const auto& line : split(unpacked.output, '\n')) {
        if (const Strings words = split(line, ' '); words.size() == 2 && words[1] == kLfsRef) {
            store_lfs_objects(words[0]);
        }
    }
}

std::string LocalRepo::free_name(const std::string& name, const std::string& tip) const {
    std::string branch = name;
    for (int number = 2;; ++number) {
        const auto taken = tip_of(branch);
        if (!taken || git({"merge-base", "--is-ancestor", *taken, tip}).succeeded) {
            return branch;
        }
        branch = fmt::format("{}-{}", name, number);
    }
}

std::optional<std::string> LocalRepo::move_forward(const std::string& branch,
                                                   const std::string& tip) const {
    auto before = tip_of(branch);
    const Captured moved =
        git({"fetch", "--no-write-fetch-head", ".", fmt::format("{}:refs/heads/{}", tip, branch)});
    if (!moved.succeeded) {
        throw Error("not_kept",
                    "git cannot put it on the branch {} ({}); name another with --branch", branch,
                    trim(last_lines(trim(moved.output), 1)));
    }
    return before;
}

void LocalRepo::move_back(const std::string& branch, const std::string& tip,
                          const std::optional<std::string>& before) const {
    const std::string ref = "refs/heads/" + branch;
    git(before ? Strings{"update-ref", ref, *before, tip} : Strings{"update-ref", "-d", ref, tip});
}

}  // namespace pastor::cli
