#include "runner/workspace/git.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cstring>

#include "core/base/error.hpp"
#include "core/base/memory_file.hpp"
#include "runner/workspace/old_git.hpp"
#include "runner/workspace/settings.hpp"

namespace pastor {
namespace {

Error git_failure(const Strings& arguments, std::string_view errors) {
    const std::string said = join(split(trim(errors), '\n'), "; ");
    return {"runtime_error", "git {} failed: {}", arguments.at(0),
            said.empty() ? "it was killed, or went past a limit" : clip(said, 500)};
}

}  // namespace

std::optional<fs::path> find_git(const StringMap& environment) {
    return find_program("git", "/usr/bin:/usr/local/bin:" + variable(environment, "PATH"));
}

Git Git::as_user(const fs::path& git_dir, StringMap environment) {
    const auto program = find_git(environment);
    if (!program) {
        throw Error("lacking", "git was not found; install it");
    }
    for (const char* name :
         {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY"}) {
        environment.erase(name);
    }
    environment["GIT_TERMINAL_PROMPT"] = "0";
    environment["LANGUAGE"] = "C";
    // Git looks for its helpers from inside a work tree, whose files may be a task's.
    Strings folders = split(variable(environment, "PATH"), ':');
    std::erase_if(folders, [](const std::string& folder) { return !folder.starts_with('/'); });
    environment["PATH"] = join(folders, ":");
    Git git;
    git.request_ = {{*program, "-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false", "-c",
                     "maintenance.auto=false", "-c", "gc.auto=0", "-c", "core.quotePath=false"},
                    std::move(environment)};
    return git_dir.empty() ? git : git.with("GIT_DIR", git_dir);
}

Git Git::without_user_config(const fs::path& git_dir, const StringMap& environment) {
    StringMap few{{"GIT_NO_REPLACE_OBJECTS", "1"}};
    // HOME is for a path in the config that starts with ~.
    for (const char* name : {"PATH", "HOME", "XDG_CONFIG_HOME"}) {
        few[name] = variable(environment, name);
    }
    return as_user(git_dir, std::move(few)).configured_by("/dev/null");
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

Git Git::setting(const std::string& key, const std::string& value) const {
    Git git = *this;
    git.request_.argv.insert(git.request_.argv.end(), {"-c", key + "=" + value});
    return git;
}

Git Git::configured_by(const fs::path& file) const {
    Git git = with("GIT_CONFIG_GLOBAL", file).with("GIT_CONFIG_NOSYSTEM", "1");
    for (const auto& [name, value] :
         ignores_config_variables() ? home_with_config(file, request_.environment) : StringMap{}) {
        git.request_.environment[name] = value;
    }
    return git;
}

bool Git::ignores_config_variables() const {
    static const bool is_old = [&] {
        const auto version = as_user({}, request_.environment).ask({"--version"});
        return !version || ::strverscmp(version->c_str(), "git version 2.32") < 0;
    }();
    return is_old;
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

Git Git::reading(std::string_view input) const {
    const auto file = std::make_shared<Fd>(file_in_memory(input));
    Git git = reading(*file);
    git.input_ = file;
    return git;
}

Git Git::reading_list(const Strings& items) const {
    std::string input;
    for (const auto& item : items) {
        input += item + '\0';
    }
    return reading(input);
}

Git Git::durably() const { return setting("core.fsync", "committed"); }

Git Git::within(std::chrono::seconds timeout) const {
    Git git = *this;
    git.timeout_ = timeout;
    return git;
}

void Git::write_to(int output, const Strings& arguments) const {
    const Fd errors = file_in_memory("");
    Spawn request = request_;
    request.argv.insert(request.argv.end(), arguments.begin(), arguments.end());
    request.descriptors = {request.descriptors[0], output, errors.get()};
    if (wait_for(spawn(request)) != 0) {
        ::lseek(errors.get(), 0, SEEK_SET);
        throw git_failure(arguments, read_some(errors.get()));
    }
}

Captured Git::attempt(const Strings& arguments, std::size_t limit) const {
    Spawn request = request_;
    request.argv.insert(request.argv.end(), arguments.begin(), arguments.end());
    return capture_apart(std::move(request), timeout_, limit);
}

Captured Git::require(const Strings& arguments) const {
    Captured result = attempt(arguments);
    if (!result.succeeded) {
        throw git_failure(arguments, result.errors);
    }
    return result;
}

std::string Git::operator()(const Strings& arguments) const {
    return std::string(trim(require(arguments).output));
}

Strings Git::list(const Strings& arguments) const { return split(require(arguments).output, '\0'); }

std::optional<std::string> Git::ask(const Strings& arguments) const {
    const Captured result = attempt(arguments);
    return result.succeeded ? std::optional(std::string(trim(result.output))) : std::nullopt;
}

std::optional<std::string> Git::commit(const std::string& name) const {
    return ask({"rev-parse", "--quiet", "--verify", name + "^{commit}"});
}

std::string git_config_text(const StringMap& settings) {
    return GitSettings{{settings.begin(), settings.end()}}.text();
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

std::string commit_as_pastor(const Git& git, const std::string& tree, const char* message,
                             const std::string& parent) {
    Strings command{"commit-tree", "-m", message, tree};
    if (!parent.empty()) {
        command.insert(command.end(), {"-p", parent});
    }
    return git.setting("user.name", "pastor").setting("user.email", "pastor@localhost")(command);
}

std::string ignore_pattern_for(std::string_view path) {
    const bool is_text = is_utf8(path);
    std::string pattern = "/";
    for (const char c : path) {
        if (c == '\n' || c == '\r' || (!is_text && static_cast<unsigned char>(c) > 127)) {
            pattern += '?';
        } else {
            pattern +=
                contains(std::string_view("\\*?[ "), c) ? std::string{'\\', c} : std::string{c};
        }
    }
    return pattern;
}

void copy_shallow_list(const fs::path& from, const fs::path& to) {
    if (fs::exists(from / "shallow")) {
        fs::copy_file(from / "shallow", to / "shallow", fs::copy_options::overwrite_existing);
    }
}

Fd lock_repository(const fs::path& git_dir) {
    Fd folder(::open(git_dir.c_str(), O_RDONLY | O_CLOEXEC));
    ::flock(folder.get(), LOCK_EX);
    return folder;
}

}  // namespace pastor
