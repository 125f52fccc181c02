#pragma once

#include "core/jobs/template.hpp"

// Putting an item into a prompt so that it stays data.
namespace pastor {

/// For a model. Ends with a note that says which parts came from outside; long ones are also
/// fenced, by a marker that their author cannot guess.
std::string agent_prompt(const Template& prompt, const Json& values);

/// For `sh`. Each value is assigned to a variable, and only references to those go into the
/// script, so the shell never parses a value. Throws an `Error` for a placeholder in a place
/// where the script itself would run the value, or where no variable can reach.
std::string shell_script(const Template& script, const Json& values);

}  // namespace pastor
