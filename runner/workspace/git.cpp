#include "runner/workspace/git.hpp"

#include "core/base/error.hpp"
#include "core/base/time.hpp"

namespace pastor {
namespace {

constexpr Seconds kPatience = std::chrono::minutes(20);

}  // namespace

Git Git::as_user(const fs::path& git_dir, StringMap environment) {
    const auto program =
        find_program("git", "/usr/bin:/usr/local/bin:" + variable(environment, "PATH"));
    if (!program) {
        throw Error("lacking", "git was not found; install it");
    }
    for (const char* name :
         {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY"}) {
        environment.erase(name);
    }
    environment["GIT_TERMINAL_PROMPT"] = "0";
    Git git;
    git.request_ = {{*program, "-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false", "-c",
                     "maintenance.auto=false", "-c", "gc.auto=0", "-c", "core.quotePath=false"},
                    std::move(environment)};
    return git_dir.empty() ? git : git.with("GIT_DIR", git_dir);
}

Git Git::bare_of_config(const fs::path& git_dir, const StringMap& environment) {
    StringMap few{{"GIT_CONFIG_GLOBAL", "/dev/null"},
                  {"GIT_CONFIG_NOSYSTEM", "1"},
                  {"GIT_NO_REPLACE_OBJECTS", "1"}};
    // HOME is for the user's own list of files to ignore.
    for (const char* name : {"PATH", "HOME", "XDG_CONFIG_HOME"}) {
        few[name] = variable(environment, name);
    }
    return as_user(git_dir, std::move(few));
}

Git Git::sealed(const fs::path& writable) const {
    Git git = *this;
    git.request_.argv.insert(git.request_.argv.begin(), {own_executable(), "sealed", writable});
    return git;
}

Git Git::with(const std::string& variable, const std::string& value) const {
    Git git = *this;
    git.request_.environment[variable] = value;
    return git;
}

Git Git::in(const fs::path& work_tree) const {
    Git git = request_.environment.contains("GIT_DIR") ? with("GIT_WORK_TREE", work_tree) : *this;
    git.request_.folder = work_tree;
    return git;
}

Git Git::reading(const Fd& input) const {
    Git git = *this;
    git.request_.descriptors[0] = input.get();
    return git;
}

bool Git::write_to(int output, const Strings& arguments) const {
    Spawn request = request_;
    request.argv.insert(request.argv.end(), arguments.begin(), arguments.end());
    request.descriptors[1] = output;
    return wait_for(spawn(request)) == 0;
}

Captured Git::attempt(const Strings& arguments, std::size_t limit) const {
    Spawn request = request_;
    request.argv.insert(request.argv.end(), arguments.begin(), arguments.end());
    return capture_apart(std::move(request), kPatience, limit);
}

std::string Git::operator()(const Strings& arguments) const {
    const Captured result = attempt(arguments);
    if (!result.succeeded) {
        const auto verb = std::find_if(
            arguments.begin(), arguments.end(),
            [](const std::string& word) { return !word.starts_with('-') && !contains(word, '='); });
        throw Error("runtime_error", "git {} failed: {}", *verb,
                    clip(join(split(trim(result.errors), '\n'), "; "), 500));
    }
    return std::string(trim(result.output));
}

std::optional<std::string> Git::ask(const Strings& arguments) const {
    const Captured result = attempt(arguments);
    return result.succeeded ? std::optional(std::string(trim(result.output))) : std::nullopt;
}

std::string git_config_text(const StringMap& settings) {
    std::string text;
    for (const auto& [key, value] : settings) {
        const Strings parts = split(key, '.');
        text += fmt::format("[{}{}]\n\t{} = \"{}\"\n", parts[0],
                            parts.size() == 3 ? " \"" + parts[1] + "\"" : "", parts.back(),
                            replace_all(replace_all(value, "\\", "\\\\"), "\"", "\\\""));
    }
    return text;
}

void make_repository(const fs::path& git_dir, const Strings& alternates, std::string_view like,
                     bool bare) {
    const bool sha256 = like.size() == 64;
    fs::create_directories(git_dir / "refs");
    fs::create_directories(git_dir / "objects/info");
    write_file(git_dir / "HEAD", "ref: refs/heads/main\n");
    write_file(git_dir / "objects/info/alternates", join(alternates, "\n"));
    write_file(
        git_dir / "config",
        fmt::format("[core]\n\trepositoryformatversion = {}\n\tbare = {}\n{}", sha256 ? 1 : 0, bare,
                    sha256 ? "[extensions]\n\tobjectformat = sha256\n" : ""));
}

}  // namespace pastor
