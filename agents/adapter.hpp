#pragma once

#include <memory>

#include "agents/round_context.hpp"
#include "agents/session.hpp"
#include "core/tasks/setup.hpp"

namespace pastor {

/// One restriction of a task and what stands behind it, for `task describe`.
struct Enforcement {
    std::string restriction;
    std::string by;
    /// How it can be got around. Nothing when no way is known.
    std::optional<std::string> gap;
};

/// Where an agent looks for what its user has written for it. The rest lies below `in_repo`, and
/// below the user's own folder.
struct SetupFolders {
    /// Empty for an agent that pastor can give none of it.
    std::string in_repo = {};
    /// Only in the user's folder.
    std::string instructions = {};
    Strings subagents = {};
    Strings commands = {};
    /// Besides `skills`, it has those in `.agents/skills`.
    bool shares_skills = false;
    /// The number by which a command names its first argument.
    int first_argument = 1;
};

/// A file or a folder that a user or a repo has for an agent.
struct SetupItem {
    AgentSetup kind;
    std::string name;
    fs::path path;
    /// For a repo's: the folder that its links may not leave.
    fs::path within = {};
    /// It lies in `.agents/skills`.
    bool is_shared = false;

    bool is_users() const { return within.empty(); }
};

struct Traits {
    /// True for a model that works over pipes and reads instructions from its repo; false for a
    /// plain command on a terminal.
    bool converses = false;
    /// It can take up its conversation in a later round.
    bool resumes = false;
    /// With its own login, the keeper learns what it uses in time to stop it.
    bool counts_usage = false;
    /// It knows pastor's rules as its own, and starts each command through `confine`. Any other is

    /// wholly under the limits on writes, and does not run without the guard.
    bool holds_rules_itself = false;
    const char* tested_version = nullptr;
    /// On npm.
    const char* package = nullptr;
    /// Those that the gateway can give it.
    std::vector<ModelApi> apis = {};
    const char* login_command = "";
    /// The name of a project's file of instructions, if the keeper has to hand those over.
    const char* instructions = "";
    /// Below the repo, and below the user's home.
    Strings subagent_folders = {};
    /// Of its own interface: whether hooks tell of each prompt, what it shows once it takes one,
    /// and the keys that pass each dialog that no setting spares it, by words from that dialog.
    bool has_hooks = false;
    const char* prompt_mark = "";
    StringMap dialogs = {};
    bool takes_mcp = false;
    SetupFolders setup_folders = {};
    /// Its briefing lists the skills, since it would not tell its model what they are for.
    bool is_briefed_on_skills = false;
    /// Nothing keeps it from reading the files named `instructions` in its checkout.
    bool obeys_checkout = false;

    std::optional<Diagnosis> warning_of_version(const std::string& kind,
                                                const std::optional<std::string>& version) const;
};

/// All that pastor knows about one kind of agent.
class Adapter {
public:
    explicit Adapter(Traits own) : traits(std::move(own)) {}
    virtual ~Adapter() = default;

    const Traits traits;
    bool converses() const { return traits.converses; }

    // On the head.

    /// Throws an `Error` if this agent cannot be held to `setup`.
    virtual void vet(const Setup& setup) const = 0;
    /// Fills in the plan's argv and adds to its env. `conversation` is the one to continue.
    virtual void plan(const Setup& setup, const std::optional<std::string>& conversation,
                      Plan& plan) const = 0;
    /// `walls` is nothing until a guarded round has started.
    virtual std::vector<Enforcement> enforcement(const Setup& setup,
                                                 const std::optional<Walls>& walls) const = 0;

    // On the machine.

    /// Whether the agent logs in with this variable of `environment`.
    virtual bool is_login(std::string_view /*name*/, const StringMap& /*environment*/) const {
        return false;
    }
    /// Variables that the agent would take from its own settings.
    virtual StringMap stored_variables(const StringMap& /*environment*/) const { return {}; }
    virtual bool lacks_login(const std::string& /*program*/,
                             const RoundContext& /*context*/) const {
        return false;
    }
    /// Why the login that it has here may not work in the plan's sandbox.
    virtual std::optional<Diagnosis> login_gap_in_sandbox(const Plan& /*plan*/,
                                                          const RoundContext& /*context*/) const {
        return std::nullopt;
    }
    /// What to run on the machine to log in.
    virtual std::string login_command(const StringMap& /*environment*/) const {
        return traits.login_command;
    }
    /// The user's own folder for it, such as ~/.claude.
    virtual fs::path settings_folder(const StringMap& /*environment*/) const { return {}; }

    /// Where it keeps the conversations that it has in the context's folder.
    virtual fs::path conversation_folder(const Plan& /*plan*/, const RoundContext& context) const {
        return context.conversation;
    }
    /// That folder has come from another machine, where the task may have had another path.
    virtual void adopt_conversation(const RoundContext& /*context*/) const {}
    /// Whether, under this plan, it finds that by itself.
    virtual bool loads_itself(const Plan& /*plan*/, const SetupItem& /*item*/) const {
        return false;
    }

    /// The names of the user's and the repo's own MCP servers that it does not get.
    virtual Strings unloaded_mcp_servers(const Plan& /*plan*/,
                                         const RoundContext& /*context*/) const {
        return {};
    }

    /// Writes the agent's files for one round. Throws an `Error` if the repo could lift its rules.
    virtual AgentNeeds prepare(const Plan& /*plan*/, const RoundContext& /*context*/) const {
        return {};
    }
    /// Called before the agent starts. `plan`, `context` and `host` outlive the session.
    virtual std::unique_ptr<Session> open(const Plan& plan, const RoundContext& context,
                                          SessionHost& host) const = 0;
};

/// Throws an `Error` for a kind that has none.
const Adapter& adapter_for(const std::string& kind);

Strings agent_kinds();

/// Whether a variable of the machine's `environment` is kept from the task.
bool is_withheld(const std::string& name, const std::string& value, const Plan& plan,
                 const StringMap& environment);

/// Whether the agent keeps this variable as its login. One with a provider has none.
bool is_own_login(const std::string& name, const Plan& plan, const StringMap& environment);

/// The profiles and the prices, as TOML.
std::string_view built_in_tables();

}  // namespace pastor
