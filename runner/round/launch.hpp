#pragma once

#include <variant>

#include "agents/adapter.hpp"
#include "runner/round/folders.hpp"

namespace pastor {

/// Marks a task's processes, and tells `pastor` inside the task where its keeper is.
constexpr const char* kRoundVariable = "PASTOR_ROUND";

/// Where `machine install` puts agents. Those in its `bin` come before any on the PATH.
constexpr const char* kInstalledAgents = "~/.local/share/pastor-agents";

struct Launch {
    RoundContext context;
    Strings argv;
    /// The environment with its secrets, for what the keeper itself runs.
    StringMap login = {};
    /// The program's descriptor 3, if it is to have one.
    int socket = -1;
    AgentNeeds needs = {};
    /// What the context's redactor hides.
    StringMap secrets = {};
    /// Runs first, inside the walls, and then becomes the program.
    Strings wrapper = {};
};

/// What the machine lacks.
struct Missing {
    Diagnosis diagnosis;
    bool is_login = false;
};

/// Turns a plan into what to start on this machine, if it has the repo, the agent and its login.
std::variant<Launch, Missing> prepare_launch(const Plan& plan, const RoundFolder& folder,
                                             bool on_head_machine);

}  // namespace pastor
