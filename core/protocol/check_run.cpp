#include "core/protocol/check_run.hpp"

#include <fmt/core.h>

#include "core/base/json.hpp"

namespace pastor {

PASTOR_JSON_FIELDS(CheckRun, subject, commands, tests)

std::string check_script(const Strings& commands) {
    // In braces, so that the shell has read all of it before anything runs.
    std::string script = "{\nexec 2>&1 </dev/null\nfailed=0\n";
    for (const auto& command : commands) {
        script += fmt::format(
            "/bin/sh -ec {}\ncode=$?\n[ $code = 0 ] || failed=$code\nprintf '\\036{}%s\\n' $code\n",
            shell_quote(command), kCheckEnded.substr(1));
    }
    return script + "exit $failed\n}\n";
}

std::optional<std::string> flaw_in_check(std::string_view command) {
    if (trim(command).empty()) {
        return "is empty";
    }
    if (command.size() > kMaxCheckChars || contains(command, '\0')) {
        return fmt::format("is not text of at most {} bytes", kMaxCheckChars);
    }
    return std::nullopt;
}

std::string briefing_on_check(std::string_view command) {
    return "When you finish, pastor runs this on a fresh checkout of your change, and it must "
           "pass: " +
           printable_line(clip(trim(command), 500));
}

}  // namespace pastor
