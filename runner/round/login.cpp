#include "runner/round/login.hpp"

#include "core/base/json.hpp"
#include "core/base/process.hpp"
#include "core/base/redact.hpp"
#include "core/base/time.hpp"
#include "runner/round/login_shell.hpp"

namespace pastor {
namespace {

constexpr Seconds kLoginShellTimeout{10};
constexpr int kMostReplacements = 3;
/// The last four hold, encoded, the values that a tool has set, and so maybe a secret.
constexpr std::array kShellsOwn{"_",           "PWD",           "OLDPWD",      "SHLVL",
                                "PS1",         "GPG_TTY",       "DIRENV_DIFF", "DIRENV_DIR",
                                "__MISE_DIFF", "__MISE_SESSION"};
constexpr std::array kShellNames{"bash", "zsh", "fish", "dash", "ksh", "mksh", "tcsh", "nu"};
/// By these, a start-up file knows that it is inside a multiplexer already.
constexpr std::array kMultiplexers{"TMUX", "STY", "ZELLIJ"};

/// Throws an `Error` with the code `timeout` if the shell hangs, and another if it ends.
ShellsAnswer ask_shell(const std::string& shell, const StringMap& environment,
                       bool is_interactive) {
    const auto began = std::chrono::steady_clock::now();
    const std::string home = variable(environment, "HOME");
    const std::string output =
        capture({{own_executable(), "login", shell, is_interactive ? "interactive" : "plain"},
                 environment,
                 home},
                kLoginShellTimeout)
            .output;
    if (const auto marker = output.rfind(kLoginMarker); marker != std::string::npos) {
        return parse_json(first_line(output.substr(marker + kLoginMarker.size())))
            .get<ShellsAnswer>();
    }
    if (std::chrono::steady_clock::now() - began >= kLoginShellTimeout) {
        throw Error("timeout", "{} was still starting after {}", shell,
                    format_duration(kLoginShellTimeout));
    }
    const std::string said =
        clip(printable_line(replace_all(
                 Redactor(StringMap{})(std::string(last_lines(trim(output), 1))), "; ", ", ")),
             200);
    throw Error("runtime_error", "{} ended while it started{}{}", shell,
                said.empty() ? "" : ", with: ", said);
}

/// Adds what `other` has besides, to the PATH too.
void fill_gaps(StringMap& environment, const StringMap& other) {
    const Strings path = joined_without_repeats(split(variable(environment, "PATH"), ':'),
                                                split(variable(other, "PATH"), ':'));
    environment.insert(other.begin(), other.end());
    environment["PATH"] = join(path, ":");
}

/// Follows a start-up file into another shell, and into the one that a multiplexer would start.
/// Returns whether the first shell answered.
bool ask_as_a_person(std::string shell, StringMap environment, Login& login) {
    for (int count = 1; count <= kMostReplacements; ++count) {
        try {
            ShellsAnswer answer = ask_shell(shell, environment, true);
            login = {environment = std::move(answer.environment)};
            if (answer.replaced_by.empty()) {
                return count == 1;
            }
            login.failure =
                fmt::format("{} hands over to {} while it starts", shell, answer.replaced_by);
            if (contains(kShellNames, fs::path(answer.replaced_by).filename().string())) {
                shell = answer.replaced_by;
                continue;
            }
        } catch (const std::exception& failure) {
            login.failure = failure.what();
            if (code_of(failure) == "timeout") {
                break;
            }
        }
        if (environment.contains(kMultiplexers[0])) {
            break;
        }
        for (const char* name : kMultiplexers) {
            environment.emplace(name, "/dev/null,0,0");
        }
    }
    return false;
}

Login ask_login_shell(const StringMap& environment) {
    const std::string named = variable(environment, "SHELL");
    const std::string shell = find_program(named, variable(environment, "PATH"))
                                  .value_or(named.empty() ? "/bin/sh" : named);
    Login login;
    try {
        // What cut the interactive shell short may have kept it from the rest of its profile.
        if (!ask_as_a_person(shell, environment, login)) {
            fill_gaps(login.environment, ask_shell(shell, environment, false).environment);
        }
    } catch (const std::exception&) {
        // The inherited environment still runs shell tasks.
    }
    return login;
}

}  // namespace

Login read_login(const StringMap& inherited, bool keep_inherited) {
    Login login = ask_login_shell(inherited);
    for (const char* name : kMultiplexers) {
        login.environment.erase(name);
    }
    StringMap merged = keep_inherited ? inherited : login.environment;
    fill_gaps(merged, keep_inherited ? login.environment : inherited);
    for (const char* name : kShellsOwn) {
        merged.erase(name);
    }
    return {std::move(merged), std::move(login.failure)};
}

}  // namespace pastor
