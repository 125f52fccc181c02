#pragma once

#include <map>
#include <vector>

#include "core/base/files.hpp"
#include "core/base/redact.hpp"
#include "core/protocol/frames.hpp"

namespace pastor {

/// The home folder inside a sandbox.
constexpr const char* kBoxHome = "/home/agent";

// Below the folder of a round that its task sees.
/// All that the task is given to read: its attachments, and the user's skills and subagents.
inline fs::path given_in(const fs::path& round) { return round / "given"; }
inline fs::path attachments_in(const fs::path& round) { return given_in(round) / "files"; }
inline fs::path setup_in(const fs::path& round) { return given_in(round) / "setup"; }
inline fs::path out_in(const fs::path& round) { return round / "out"; }

/// The prompt's file, as a plan's command line names it.
inline std::string prompt_in_plan() { return std::string(kRoundFolder) + "/prompt"; }

/// Where a round runs, on its machine.
struct RoundContext {
    /// The round's own private folder, which holds the file `prompt`.
    fs::path folder;
    fs::path workdir;
    StringMap environment;
    Redactor redactor = {};
    /// A guarded round's own temp folder, and the walls that its machine lacks.
    fs::path temp = {};
    Walls walls = {};
    /// Where the keeper reads the project's instructions and denies, if not in `workdir`: a copy
    /// from the default branch, which neither an outside ref nor the task can have changed.
    fs::path instructions = {};
    fs::path program = {};
    /// For the agent's own files: one folder that is gone by the next round, and one that lasts.
    fs::path home = {};
    fs::path conversation = {};
    /// The gateway's address, for an agent that has a provider.
    std::string gateway = {};
    /// As in `AgentNeeds`.
    StringMap restored_for_commands = {};

    /// More lines for its briefing, and the user's own instructions.
    Strings facts = {};
    std::string users_instructions = {};
    /// The description of each skill in `setup_in`, by its name.
    StringMap skills = {};

    fs::path out() const { return out_in(folder); }

    fs::path prompt_file() const { return folder / "prompt"; }
    std::string read_prompt() const;
    /// The variables that the agent's commands have.
    StringMap command_environment() const;
};

struct Mount {
    fs::path outside;
    fs::path inside;
    bool writable = false;
};

/// What an agent must have besides its program. Outside a sandbox only its variables, its
/// arguments and the right to write its writable mounts matter.
struct AgentNeeds {
    /// What its own process may use before that counts against the task's limits.
    struct Allowance {
        std::int64_t memory;
        int threads;
    };

    /// Empty folders that go with the round.
    Strings scratch = {};
    std::vector<Mount> mounts = {};
    StringMap environment = {};
    std::vector<HostPort> hosts = {};
    Allowance allowance = {0, 0};
    /// They follow the plan's.
    Strings arguments = {};
    /// The user's values, which its commands get back, of variables that are for the agent alone.
    /// An empty one was not set.
    StringMap restored_for_commands = {};
};

/// An agent takes up to 400 MB and 40 threads, and more as its conversation grows.
constexpr AgentNeeds::Allowance kAgentAllowance{std::int64_t{1} << 30U, 96};

}  // namespace pastor
