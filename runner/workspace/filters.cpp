#include "runner/workspace/filters.hpp"

#include <fmt/core.h>

#include <array>

namespace pastor {
namespace {

/// It runs nothing from the work tree, and has to see the real size of the file that `%f` names.
bool is_git_lfs(const std::string& command) {
    return command.starts_with("git-lfs ") || command.starts_with("git lfs ");
}

std::string prelude_for(const WorkspaceRecord& record) {
    return fmt::format(
        "cd {} || exit; unset GIT_WORK_TREE GIT_INDEX_FILE GIT_OBJECT_DIRECTORY GIT_CONFIG_GLOBAL "
        "GIT_CONFIG_NOSYSTEM GIT_CONFIG_PARAMETERS; export GIT_DIR={}; "
        "[ -z \"$PASTOR_HOME\" ] || HOME=$PASTOR_HOME XDG_CONFIG_HOME=$PASTOR_XDG; ",
        shell_quote(record.root.empty() ? record.source : record.root), shell_quote(record.source));
}

}  // namespace

Strings withheld_filters(const WorkspaceRecord& record, const GitSettings& users) {
    Strings names = record.is_enclosed ? users.subsections("filter") : Strings{};
    std::erase_if(names, [&](const std::string& name) {
        const std::string process = users.value("filter." + name + ".process");
        const std::string smudge =
            process.empty() ? users.value("filter." + name + ".smudge") : process;
        return smudge.empty() || smudge == "cat" || is_git_lfs(smudge);
    });
    return names;
}

GitSettings filters_for(const WorkspaceRecord& record, const GitSettings& users) {
    GitSettings filters;
    const Strings withheld = withheld_filters(record, users);
    for (const auto& name : record.source.empty() ? Strings{} : users.subsections("filter")) {
        for (const std::string_view role : {"clean", "smudge", "process", "required"}) {
            const std::string key = fmt::format("filter.{}.{}", name, role);
            std::string command = users.value(key);
            if (command.empty() || contains(withheld, name)) {
                continue;
            }
            if (role != "required" && !is_git_lfs(command)) {
                // Git expands percent signs in all but a long-running filter.
                command.insert(
                    0, replace_all(prelude_for(record), "%", role == "process" ? "%" : "%%"));
            }
            filters.add(key, std::move(command));
        }
    }
    return filters;
}

}  // namespace pastor
