#include "runner/guard/read_only.hpp"

#include <fmt/core.h>

#include "core/base/process.hpp"
#include "profiles/commands/tools.hpp"
#include "profiles/modes/modes.hpp"
#include "runner/round/folders.hpp"

namespace pastor {
namespace {

constexpr std::array kLoaderVariables{"LD_PRELOAD", "LD_AUDIT", "LD_LIBRARY_PATH", "GCONV_PATH"};

bool is_runner(const Executable& executable) {
    return executable.file == own_executable().native();
}

}  // namespace

Strings ReadOnlyStarts::programs() const {
    Strings names = programs_of_read_only_mode(plan_.lists.allow);
    names.insert(names.end(), {"sh", "bash", "zsh", "node", "python3", "perl", "ruby"});
    return names;
}

/// An agent's command reaches its shell by way of `confine`, which limits what it may write.
bool ReadOnlyStarts::sets_up_confinement(Start& start) {
    if (start.caller.lineage().empty()) {
        return false;
    }
    const ProcessIdentity self = start.caller.lineage()[0].identity();
    if (const auto found = confined_.find(self); found != confined_.end()) {
        return !std::exchange(found->second, true);
    }
    return start.path == RoundFolder{context_.folder}.confine() && start.argv.size() == 2 &&
           start.argv[0] == start.path && !descends_from(start, confined_) &&
           confined_.emplace(self, false).second;
}

bool ReadOnlyStarts::serves_git(Start& start) {
    const Executable& executable = start.executables[0];
    if (helpers_.is_transport(executable, false) || helpers_.is_configured(executable)) {
        helpers_running_.insert(start.caller.lineage().at(0).identity());
        return true;
    }
    return helpers_.is_part_of_git(executable);
}

std::optional<std::string> ReadOnlyStarts::injected_library(Start& start) const {
    const StringMap given = start.environment();
    for (const char* name : kLoaderVariables) {
        const Strings own = split(variable(context_.environment, name), ':');
        for (const auto& entry : split(variable(given, name), ':')) {
            if (!contains(own, entry) && !entry.starts_with("/dev/null/")) {
                return fmt::format("{} could make it run any code", name);
            }
        }
    }
    return std::nullopt;
}

std::optional<std::string> ReadOnlyStarts::objection_to(const Executable& executable,
                                                        const std::string& called,
                                                        Start& start) const {
    const Bounds bounds{context_.workdir, start.caller.cwd()};
    const std::string name = fs::path(called).filename();
    if (executable.is(name)) {
        return start_objection(executable.words_as(name), bounds, plan_.lists.allow);
    }
    // An allow may name a file by its path, as in `Bash(./check.sh:*)`.
    std::error_code ignored;
    if (contains(called, '/') && named_by(plan_.lists.allow, executable.words_as(called)) &&
        fs::equivalent(context_.workdir / called, executable.file, ignored)) {
        return std::nullopt;
    }
    return fmt::format(
        "`{}` is not an installed program that only reads, and no allow rule names it", name);
}

std::optional<std::string> ReadOnlyStarts::objection(Start& start, bool below_git, bool granted) {
    const Traits& traits = adapter_for(plan_.kind).traits;
    if (traits.holds_rules_itself) {
        if (sets_up_confinement(start)) {
            return std::nullopt;
        }
        if (!descends_from(start, confined_)) {
            return "it was not started under the limits on writing";
        }
    }
    if (auto injected = injected_library(start)) {
        return injected;
    }
    const Executable& executable = start.executables[0];
    if (granted || is_runner(executable) || descends_from(start, helpers_running_) ||
        (below_git && serves_git(start))) {
        return std::nullopt;
    }
    // Codex starts itself again on the way to a command's shell.
    const bool sets_up_command = start.argv.size() > 1 &&
                                 start.argv[1] == "--codex-run-as-process-setup" &&
                                 start.path == "/proc/self/exe" && plan_.kind == "codex";
    // The shell of an agent's command. The guard rules on what it starts, and Landlock on its
    // writes.
    if (traits.converses && !traits.holds_rules_itself &&
        (executable.is("sh") || executable.is("bash") || executable.is("zsh") ||
         (sets_up_command && executable.file.ends_with("/codex")))) {
        return std::nullopt;
    }
    auto objection = objection_to(executable, start.argv.empty() ? "" : start.argv[0], start);
    // `#!/usr/bin/env node` starts the interpreter of a script that has just been let through.
    if (objection && start.executables.size() > 1 &&
        std::any_of(executable.genuine.begin(), executable.genuine.end(), is_interpreter) &&
        start.executables[1].arguments.size() + 1 == executable.arguments.size() &&
        !objection_to(start.executables[1], executable.arguments[0], start)) {
        return std::nullopt;
    }
    return objection;
}

}  // namespace pastor
