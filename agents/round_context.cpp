#include "agents/round_context.hpp"

namespace pastor {

std::string RoundContext::read_prompt() const {
    return read_file(prompt_file(), kMaxPromptBytes).value();
}

StringMap RoundContext::command_environment() const {
    StringMap variables = environment;
    for (const auto& [name, value] : restored_for_commands) {
        if (value.empty()) {
            variables.erase(name);
        } else {
            variables[name] = value;
        }
    }
    return variables;
}

}  // namespace pastor
