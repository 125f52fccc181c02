#include "connectors/forge/mirror.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include "connectors/forge/forge.hpp"
#include "connectors/steps.hpp"

namespace pastor::connectors {
namespace {

constexpr Seconds kGitTimeout = std::chrono::minutes(10);
/// A small bundle can unpack to any size.
constexpr std::size_t kMaxGitOutputBytes = 256 << 20;

std::string one_line(std::string_view said) {
    return clip(join(split(trim(said), '\n'), "; "), 400);
}

/// The second word of each line, with the first as its value.
StringMap by_second_word(std::string_view lines) {
    StringMap values;
    for (const auto& line : split(lines, '\n')) {
        values[line.substr(line.find(' ') + 1)] = line.substr(0, line.find(' '));
    }
    return values;
}

}  // namespace

Mirror::Mirror(const ForgeRepo& repo, const std::string& token)
    : url_(fmt::format("{}/{}.git", repo.root_and_name().first, repo.root_and_name().second)),
      folder_(fs::path(variable("PASTOR_CONNECTOR_STATE_DIR")) / "mirrors" / url_escape(url_)),
      environment_(current_environment()) {
    environment_.insert({{"GIT_TERMINAL_PROMPT", "0"},
                         {"GIT_CONFIG_GLOBAL", "/dev/null"},
                         {"PASTOR_PUSH_TOKEN", token}});
    environment_["LC_ALL"] = "C";
    fs::create_directories(folder_);
    lock_ = open_file(folder_ / "pastor.lock", O_WRONLY | O_CREAT);
    ::flock(lock_.get(), LOCK_EX);
    read({"init", "--quiet", "--bare", "--template="});
    read({"fetch", "--quiet", "--prune", "--no-tags", url_, "+refs/heads/*:" + ref_of("*")});
}

bool Mirror::fetch(const std::string& what) const {
    return git({"fetch", "--quiet", "--no-tags", url_, what}).succeeded;
}

StringMap Mirror::unbundle(std::string_view bundle) const {
    const fs::path file = folder_ / "incoming.bundle";
    write_file(file, bundle);
    StringMap commits = by_second_word(read({"bundle", "unbundle", file}));
    fs::remove(file);
    return commits;
}

std::string Mirror::bundle(const Strings& tips, const std::string& known) const {
    Strings command{"bundle", "create", "--quiet", "-", "^" + known};
    for (const auto& tip : tips) {
        read(
            {"update-ref", command.emplace_back(fmt::format("refs/sent/{}", command.size())), tip});
    }
    return read(command);
}

std::optional<std::string> Mirror::tip_of(const std::string& branch) const {
    const auto tip = ask({"show-ref", "--verify", "--hash", ref_of(branch)});
    return tip ? std::optional(std::string(trim(*tip))) : std::nullopt;
}

std::optional<bool> Mirror::would_conflict(const std::string& ours,
                                           const std::string& theirs) const {
    // It prints a tree in either case, and fails if that has conflicts.
    const Captured result = git({"merge-tree", "--write-tree", "--name-only", ours, theirs});
    return result.output.empty() ? std::nullopt : std::optional(!result.succeeded);
}

void Mirror::push(const std::string& commit, const std::string& branch) const {
    const Captured result = git({"-c", "advice.pushUpdateRejected=false", "push", "--quiet", url_,
                                 fmt::format("{}:refs/heads/{}", commit, branch)});
    if (result.succeeded) {
        return;
    }
    const auto said = [&](const char* words) {
        return result.errors.find(words) != std::string::npos;
    };
    if (said("`workflow` scope") || said("`workflows` permission") || said("`workflows` scope")) {
        throw Error(kNeedsFix,
                    "the change touches .github/workflows, and the token may not push that; give "
                    "it the `workflow` scope, or write access to Workflows if it is fine-grained, "
                    "and send this again");
    }
    if (said("(non-fast-forward)")) {
        throw Error(kNeedsFix,
                    "{} has commits that the change does not build on, and pastor never pushes "
                    "with force; drop this, and name another branch with --branch",
                    branch);
    }
    throw Error("runtime_error", "git push failed: {}", one_line(result.errors));
}

bool Mirror::holds(const std::string& history, const std::string& commit) const {
    return git({"merge-base", "--is-ancestor", commit, history}).succeeded;
}

StringMap Mirror::branches_with(const std::string& commit) const {
    return by_second_word(read({"for-each-ref", "--format=%(objectname) %(refname:strip=2)",
                                "--contains", commit, ref_of("")}));
}

std::optional<std::string> Mirror::ask(const Strings& arguments) const {
    Captured result = git(arguments);
    return result.succeeded ? std::optional(std::move(result.output)) : std::nullopt;
}

std::string Mirror::read(const Strings& arguments, std::string_view input) const {
    Captured result = git(arguments, input);
    if (result.output.size() >= kMaxGitOutputBytes) {
        throw Error(kNeedsFix, "the change is too large to check; keep it with --here instead");
    }
    if (!result.succeeded) {
        throw Error("runtime_error", "git {} failed: {}", arguments[0], one_line(result.errors));
    }
    return std::move(result.output);
}

Captured Mirror::git(const Strings& arguments, std::string_view input) const {
    constexpr const char* kHelper =
        R"(credential.helper=!f() { echo username=x-access-token; echo "password=$PASTOR_PUSH_TOKEN"; }; f)";
    Strings argv{"git"};
    for (const char* setting : {"core.hooksPath=/dev/null", "core.fsync=committed",
                                "http.followRedirects=false", "credential.helper=", kHelper}) {
        argv.insert(argv.end(), {"-c", setting});
    }
    argv.insert(argv.end(), arguments.begin(), arguments.end());
    write_file(folder_ / "input", input);
    const Fd standard_input = open_file(folder_ / "input", O_RDONLY);
    return capture_apart({argv, environment_, folder_, {standard_input.get(), -1, -1}}, kGitTimeout,
                         kMaxGitOutputBytes);
}

}  // namespace pastor::connectors
