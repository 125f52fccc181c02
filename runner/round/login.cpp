#include "runner/round/login.hpp"

#include <unistd.h>

#include "core/base/json.hpp"
#include "core/base/process.hpp"
#include "core/base/time.hpp"

namespace pastor {
namespace {

constexpr std::string_view kMarker = "\npastor-environment:";
constexpr Seconds kLoginShellTimeout{5};
constexpr std::array kShellsOwn{"_", "PWD", "OLDPWD", "SHLVL", "PASTOR_RUNNER"};

/// Empty if the login shell hangs, fails, or replaces itself with something else.
StringMap ask_login_shell(StringMap environment) {
    const std::string shell = variable(environment, "SHELL");
    environment["PASTOR_RUNNER"] = own_executable();
    try {
        // This line means the same to sh, bash, zsh and fish.
        const Strings argv{shell.empty() ? "/bin/sh" : shell, "-l", "-c",
                           "exec \"$PASTOR_RUNNER\" environment"};
        const std::string home = variable(environment, "HOME");
        const std::string output = capture({argv, environment, home}, kLoginShellTimeout).output;
        const auto marker = output.rfind(kMarker);
        if (marker != std::string::npos) {
            return parse_json(first_line(output.substr(marker + kMarker.size()))).get<StringMap>();
        }
    } catch (const std::exception&) {
        // The inherited environment still runs shell tasks; a missing agent is reported by name.
    }
    return {};
}

}  // namespace

StringMap login_environment(const StringMap& inherited, bool keep_inherited) {
    StringMap login = ask_login_shell(inherited);
    StringMap merged = keep_inherited ? inherited : login;
    const StringMap& other = keep_inherited ? login : inherited;

    Strings path = split(variable(merged, "PATH"), ':');
    for (const auto& folder : split(variable(other, "PATH"), ':')) {
        if (!contains(path, folder)) {
            path.push_back(folder);
        }
    }
    merged.insert(other.begin(), other.end());
    merged["PATH"] = join(path, ":");
    for (const char* name : kShellsOwn) {
        merged.erase(name);
    }
    return merged;
}

void print_environment() {
    write_all(STDOUT_FILENO, std::string(kMarker) + json_line(current_environment()));
}

}  // namespace pastor
