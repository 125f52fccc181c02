#pragma once

#include "core/base/json_fwd.hpp"
#include "core/base/text.hpp"

// The runner's two roles in reading a login shell's environment.
namespace pastor {

/// Each role prints this, and then a `ShellsAnswer` on the same line.
constexpr std::string_view kLoginMarker = "\npastor-environment:";

struct ShellsAnswer {
    StringMap environment;
    /// The program that a start-up file put in the shell's place. It was not let run.
    std::string replaced_by = {};
};
PASTOR_JSON(ShellsAnswer);

/// Runs `shell` as a login shell, which is to start `print_environment`.
void run_login_shell(const std::string& shell, bool is_interactive);

void print_environment();

}  // namespace pastor
