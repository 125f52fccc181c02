#pragma once

#include "core/base/text.hpp"

// What the guard knows of the options of particular programs. One that is not here is read
// by the usual conventions, and a doubt is settled in favour of the rule.
namespace pastor {

struct OptionMeaning {
    /// The options that it stands for, each in its one chosen spelling.
    Strings names;
    bool takes_value = false;
};

struct Tool {
    /// By each spelling, dashes included.
    std::map<std::string, OptionMeaning, std::less<>> options;
    /// Its operands are all of a kind, with no subcommand, so their order does not matter.
    bool any_order = false;
};

/// By a name such as "rm", "git" or "git push". Null if it is not known.
const Tool* find_tool(std::string_view name);

/// One file that is many programs, chosen by the name that it is started under.
const Strings& multi_call_programs();

/// A program that runs the script that its first operand names.
bool is_interpreter(std::string_view program);

bool is_shell(std::string_view program);

/// A shell does this itself, so no program starts for the guard to see.
bool is_shell_builtin(std::string_view name);

}  // namespace pastor
