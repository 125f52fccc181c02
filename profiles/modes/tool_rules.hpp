#pragma once

#include "core/base/files.hpp"
#include "core/policy/lists.hpp"

// Rules on tools, read as Claude Code reads them, for the agents that know no such rules.
namespace pastor {

/// One call of a tool, in the names that rules use.
struct ToolCall {
    std::string tool;
    /// The command, path, pattern or address.
    std::string subject;
    fs::path cwd;
    /// The files or folders that it reads or writes.
    Strings paths = {};
    /// An `Edit` that is a `Write` too, as a patch can be.
    bool makes_files = false;

    bool runs_commands() const { return tool == "Bash" || tool == "Monitor"; }
    bool reads() const { return tool == "Read" || tool == "Grep" || tool == "Glob"; }
    bool writes() const { return tool == "Edit" || tool == "Write" || tool == "NotebookEdit"; }
};

/// A patch in OpenAI's format, as an edit of each file that it names.
ToolCall edit_by_patch(const std::string& patch, const fs::path& cwd);

/// Where the paths in rules start.
struct RulePlaces {
    fs::path repo;
    std::string home;
};

/// Whether a deny or an ask is about any part of the call. Rules on single commands are the
/// guard's.
bool touches(const Rule& rule, const ToolCall& call, const RulePlaces& places);

/// Whether allows cover all of a call that runs no command.
bool covers(const Rules& allow, const ToolCall& call, const RulePlaces& places);

}  // namespace pastor
