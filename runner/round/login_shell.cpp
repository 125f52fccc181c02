#include "runner/round/login_shell.hpp"

#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "core/base/ancestry.hpp"
#include "core/base/json.hpp"
#include "core/base/process.hpp"

namespace pastor {

PASTOR_JSON_FIELDS(ShellsAnswer, environment, replaced_by)

namespace {

void print_answer(const ShellsAnswer& answer) {
    write_all(STDOUT_FILENO, std::string(kLoginMarker) + json_line(answer));
}

/// Tools such as mise and direnv set the PATH just before a prompt.
std::string prompt_hooks_of(const std::string& shell) {
    static const StringMap hooks{
        {"bash", R"(for hook in "${PROMPT_COMMAND[@]}"; do eval "$hook"; done; )"},
        {"zsh", "for hook in $precmd_functions; do $hook; done; "},
        {"fish", "emit fish_prompt; "}};
    return variable(hooks, shell);
}

Strings login_arguments(const fs::path& shell, bool is_interactive) {
    const std::string name = shell.filename();
    // csh takes -l only by itself, and knows a login by the dash.
    Strings argv = name.ends_with("csh") ? Strings{"-" + name} : Strings{shell, "-l"};
    if (is_interactive) {
        argv.emplace_back("-i");
    }
    argv.insert(argv.end(), {"-c", fmt::format("{}exec {} environment",
                                               is_interactive ? prompt_hooks_of(name) : "",
                                               shell_quote(own_executable().string()))});
    return argv;
}

ShellsAnswer answer_of_replacement(pid_t process) {
    ShellsAnswer answer{{}, fs::read_symlink(fmt::format("/proc/{}/exe", process))};
    for (const std::string& entry : split(process_file(process, "environ"), '\0')) {
        if (const auto equals = entry.find('='); equals != std::string::npos) {
            answer.environment[entry.substr(0, equals)] = entry.substr(equals + 1);
        }
    }
    return answer;
}

}  // namespace

void run_login_shell(const std::string& shell, bool is_interactive) {
    const Strings argv = login_arguments(shell, is_interactive);
    const std::vector<char*> words = c_strings(argv);
    const pid_t child = ::fork();
    if (child == 0) {
        (void)std::signal(SIGPIPE, SIG_DFL);
        ::ptrace(PTRACE_TRACEME, 0, nullptr, nullptr);  // If refused, a replacement goes unseen.
        ::execv(shell.c_str(), words.data());
        std::perror(shell.c_str());
        ::_exit(127);
    }
    // It stops whenever it becomes another program, at which a tracer can read its environment.
    for (int status = 0; ::waitpid(child, &status, 0) == child && WIFSTOPPED(status);) {
        const bool is_new_program = WSTOPSIG(status) == SIGTRAP;
        const Strings now = is_new_program ? arguments_of(child) : Strings{};
        if (now.size() == 2 && now[1] == "environment") {
            ::ptrace(PTRACE_DETACH, child, nullptr, nullptr);
        } else if (is_new_program && !contains(now, argv.back())) {
            print_answer(answer_of_replacement(child));
            ::kill(child, SIGKILL);
        } else {
            ::ptrace(PTRACE_CONT, child, nullptr, is_new_program ? 0L : long{WSTOPSIG(status)});
        }
    }
}

void print_environment() { print_answer({current_environment()}); }

}  // namespace pastor
