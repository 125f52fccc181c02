#include <fcntl.h>

#include "cmd/cli/output.hpp"
#include "cmd/commands/commands.hpp"
#include "core/base/json.hpp"
#include "core/base/places.hpp"
#include "core/base/process.hpp"

namespace pastor::cli {
namespace {

constexpr std::array<std::pair<const char*, const char*>, 5> kPrograms{
    {{"claude", "claude"},
     {"codex", "codex"},
     {"opencode", "opencode"},
     {"gemini", "gemini"},
     {"cursor", "cursor-agent"}}};

constexpr const char* kSettings =
    R"toml(# What tasks run, and under which rules. Edits apply as you save them.
# `pastor config check` finds mistakes, and `pastor doctor` tries it all on each machine.

[defaults]
# {found}
{agent}

# develop edits and commits in the repo, and refuses what is risky, such as a forced push.
# review only reads. With no profile, an agent asks you before each command.
profile = "develop"

# worktree gives each task a checkout of its own. For text that strangers wrote, use sandbox.
# isolation = "worktree"

# A task in a sandbox is stopped when its files take more of the machine's disk than this.
sandbox.disk = "20G"

# Inside a git repo, `pastor task run` works on that repo, from its current commit.
use_current_repo = true

# Your own instructions, skills, subagents and slash commands, and those of a trusted repo.
agent_setup = ["instructions", "skills", "subagents", "commands"]

# No flock, job or flag can lift a deny.
# deny = ["Bash(git push:*)"]

# A task stops at this many US dollars, or after this much running time.
# budget = 10
# timeout = "2h"

# To be told when a task needs you; `pastor notify test` tries it.
# [notify.phone]
# ntfy = "https://ntfy.example.org/pastor"
# token_env = "NTFY_TOKEN"

# With a provider, the key stays on this computer and the machines need no login.
# [providers.anthropic]
# api = "anthropic"
# key_env = "ANTHROPIC_API_KEY"
#
# [agents.claude]
# provider = "anthropic"
)toml";

constexpr const char* kFleet =
    R"toml(# The machines, and the flocks that group them. With no machine here, tasks run on this computer.
#
#   pastor machine add server-1 me@host     adds a machine
#   pastor flock add sandbox server-1       groups machines, to give them rules of their own
)toml";

void init(const Invocation& call) {
    require_person("writes no config");
    Strings agents;
    for (const auto& [kind, program] : kPrograms) {
        if (find_program(program, variable("PATH"))) {
            agents.emplace_back(kind);
        }
    }
    const std::string found =
        agents.empty() ? "No agent was found on this computer; the machines may have their own."
                       : fmt::format("Found on this computer: {}.", join(agents, ", "));
    const StringMap files{
        {"pastor.toml",
         fmt::format(
             kSettings, fmt::arg("found", found),
             fmt::arg("agent", agents.empty() ? R"(# agent = "claude")"
                                              : fmt::format(R"(agent = "{}")", agents[0])))},
        {"flock.toml", kFleet}};
    const fs::path folder = Places::from_environment().config;
    if (!fs::exists(folder)) {
        make_private_folder(folder);
    }
    Json result{{"agents", agents}, {"written", Json::array()}, {"kept", Json::array()}};
    std::string report = found + "\n";
    for (const auto& [name, text] : files) {
        const fs::path file = folder / name;
        const bool exists = fs::exists(fs::symlink_status(file));
        if (!exists) {
            save_file(file, text);
        }
        result[exists ? "kept" : "written"].push_back(file.string());
        report += exists ? file.string() + " exists, and is left as it is\n"
                         : "wrote " + file.string() + "\n";
    }
    call.json()
        ? print_json(result)
        : print(report +
                "\nNext: pastor machine add NAME user@host, and in a project: pastor repo add\n");
}

}  // namespace

Command init_command() {
    return {"init",
            "Write a starter config from the agents that are found; no file is overwritten",
            "pastor init",
            {kJson},
            on_heads_computer(init)};
}

}  // namespace pastor::cli
