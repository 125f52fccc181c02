#include "agents/claude/claude.hpp"

#include <fmt/core.h>

#include "agents/claude/additions.hpp"
#include "agents/claude/arguments.hpp"
#include "agents/claude/in_sandbox.hpp"
#include "agents/claude/login.hpp"
#include "agents/claude/session.hpp"
#include "agents/claude/settings.hpp"
#include "agents/claude/tools.hpp"
#include "agents/enforcement/commands.hpp"
#include "agents/enforcement/modes.hpp"
#include "agents/sessions/fitting.hpp"
#include "agents/sessions/mcp.hpp"
#include "core/base/process.hpp"
#include "core/base/random.hpp"

namespace pastor {
namespace {

constexpr const char* kHandInRule = "Bash(pastor task done:*)";

// Claude grants these unasked, but only within the repo and without their writing options.
// Naming them would grant more: `Bash(git diff:*)` includes `git diff --output=FILE`.
constexpr std::array kNarrowerUnnamed{"Read",
                                      "Glob",
                                      "Grep",
                                      "Bash(git status:*)",
                                      "Bash(git diff:*)",
                                      "Bash(git log:*)",
                                      "Bash(git show:*)",
                                      "Bash(git blame:*)"};

void add_permission_flags(const Setup& setup, Plan& plan) {
    Strings& argv = plan.argv;
    const bool read_only = setup.mode == Mode::read_only;
    if (setup.profile) {
        argv.insert(argv.end(), {"--permission-mode",
                                 setup.oversight.may_ask(setup.mode) ? "manual" : "dontAsk",
                                 "--strict-mcp-config"});
    } else if (!claude::chooses_permission_mode(argv)) {
        argv.insert(argv.end(), {"--permission-mode", "manual"});
    }
    // The repository's settings never load: they can run programs and switch off our checks.
    // Under a profile the user's do not either, since their allow rules would widen it.
    argv.emplace_back(setup.profile ? "--setting-sources=" : "--setting-sources=user");
    argv.push_back(fmt::format("--settings={}/{}", kRoundFolder, claude::kSettingsFile));
    const Strings tools = claude::tool_flags(setup);
    argv.insert(argv.end(), tools.begin(), tools.end());
    Lists lists = setup.lists;
    lists.add({{kHandInRule, ""}}, {{"AskUserQuestion", ""}});
    if (plan.read_fleet) {
        lists.add({{"Bash(pastor task:*)", ""}}, {});
    }
    for (const auto& [name, server] : plan.mcp_servers) {
        if (server.on == McpServer::Place::head) {  // Which rules on its calls.
            lists.add({{mcp_rule(name), ""}}, {});
        }
    }
    for (const auto& pattern : patterns_of(lists.allow)) {
        if (!read_only || !contains(kNarrowerUnnamed, pattern)) {
            argv.push_back("--allowedTools=" + pattern);
        }
    }
    // Flags, not settings: one wrongly typed value makes Claude drop a whole settings file.
    for (const Rule& rule : lists.deny) {
        // Claude cannot spare the workspace, so such a rule is the guard's; see `write_settings`.
        if (!rule.spares_workspace && !plan.is_heads_tool(rule.pattern)) {
            argv.push_back("--disallowedTools=" + rule.pattern);
        }
    }
}

Enforcement read_only_enforcement(const Setup& setup, const Walls& walls) {
    Strings by{"Claude's restricted mode", "the keeper's check of each command"};
    Strings gaps{
        "a fetch stores objects and refs, and a program that an allow rule names may read outside "
        "the repo"};
    if (walls.no_guard) {
        gaps.emplace_back("with no guard, such a program can start any other");
    } else {
        by.emplace_back("the guard's list of programs");
    }
    if (walls.no_write_limits) {
        gaps.push_back(fmt::format("it can also write anywhere ({})", *walls.no_write_limits));
    } else {
        by.emplace_back(walls.wall_on_writes() + std::string(" on each command's writes"));
    }
    if (walls.writes_by_mounts && setup.containment.enclosed()) {
        gaps.emplace_back(
            "a command can write Claude's own files in the sandbox, its login among them");
    }
    return {"read-only mode", join(by, ", "), join(gaps, "; ")};
}

Enforcement workspace_enforcement(const Setup& setup, const Walls& walls) {
    const std::string by = "the keeper's check of each edit";
    if (setup.containment.enclosed()) {
        return {"workspace mode", by + ", the sandbox",
                "within the sandbox, commands and reads are not confined"};
    }
    if (walls.no_write_limits) {
        return {"workspace mode", by,
                fmt::format("commands and reads are not confined ({})", *walls.no_write_limits)};
    }
    return {"workspace mode",
            fmt::format("{}, {} on each command's writes", by, walls.wall_on_writes()),
            workspace_gap(walls)};
}

}  // namespace

ClaudeAdapter::ClaudeAdapter()
    : Adapter({.converses = true,
               .resumes = true,
               .counts_usage = true,
               .holds_rules_itself = true,
               .tested_version = "2.1.358",
               .package = "@anthropic-ai/claude-code",
               .apis = {ModelApi::anthropic},
               .subagent_folders = {".claude/agents"},
               .has_hooks = true,
               .prompt_mark = "─\n❯",
               .takes_mcp = true,
               .setup_folders = {.in_repo = ".claude",
                                 .instructions = "CLAUDE.md",
                                 .subagents = {"agents"},
                                 .commands = {"commands"},
                                 .first_argument = 0},
               .is_briefed_on_skills = true}) {}

void ClaudeAdapter::vet(const Setup& setup) const { claude::vet_arguments(setup); }

void ClaudeAdapter::plan(const Setup& setup, const std::optional<std::string>& conversation,
                         Plan& plan) const {
    Strings& argv = plan.argv = command_line(setup, "claude");
    add_permission_flags(setup, plan);
    if (setup.interactive) {
        // These spare it the dialogs of a first start and of an unknown folder, with no change to
        // the user's own files.
        plan.env.insert({{"IS_DEMO", "1"}, {"CLAUDE_CODE_SANDBOXED", "1"}});
    } else {
        argv.insert(argv.end(), {"--print", "--verbose", "--input-format=stream-json",
                                 "--output-format=stream-json", "--permission-prompt-tool=stdio"});
    }
    if (!setup.provider && !setup.interactive) {
        argv.emplace_back("--include-partial-messages");  // Only these give a reply's whole usage.
    }
    plan.continues = is_conversation_id(conversation);
    if (plan.continues) {
        argv.insert(argv.end(), {"--resume", conversation.value()});
    } else {
        argv.insert(argv.end(), {"--session-id", random_uuid()});
    }
    if (plan.repo && !plan.has_untrusted_files()) {
        // Brings in the project's CLAUDE.md without the project's settings.
        argv.emplace_back("--add-dir=.");
        plan.env["CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD"] = "1";
    } else if (!plan.repo) {
        plan.env["GIT_CEILING_DIRECTORIES"] = "~";  // A home folder may itself be a repo.
    }
    plan.env["CLAUDE_CODE_DISABLE_ATTACHMENTS"] = "1";  // Or `@~/file` in a prompt sends that file.
    plan.env["CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS"] = "1";
    plan.env["GIT_TERMINAL_PROMPT"] = "0";
    if (plan.limits_writes()) {
        plan.env["CLAUDE_CODE_SHELL_PREFIX"] = fmt::format("{}/{}", kRoundFolder, kConfineProgram);
    }
    if (setup.guarded() && !setup.oversight.refuses(setup.mode)) {
        // A command that waits for a person is moved to the background, and killed there in time.
        const auto longest =
            std::min<Seconds>(setup.timeout + setup.oversight.timeout(), kHookTimeout);
        for (const char* name : {"BASH_DEFAULT_BACKGROUND_TIMEOUT_MS", "BASH_MAX_TIMEOUT_MS"}) {
            plan.env[name] = std::to_string(longest.count() * 1000);
        }
    }
}

std::vector<Enforcement> ClaudeAdapter::enforcement(const Setup& setup,
                                                    const std::optional<Walls>& walls) const {
    std::vector<Enforcement> held;
    if (setup.mode == Mode::read_only) {
        held.push_back(read_only_enforcement(setup, walls.value_or(Walls{})));
    } else if (setup.mode == Mode::workspace) {
        held.push_back(workspace_enforcement(setup, walls.value_or(Walls{})));
    }
    if (has_rule_on_tools(setup.lists.deny)) {
        held.push_back({"denied tools", "Claude's --disallowedTools",
                        "an allowed shell command may be able to do the same"});
    }
    if (has_rule_on_tools(setup.lists.ask)) {
        held.push_back({"tools to ask about", "Claude's ask rules",
                        "an allowed shell command may be able to do the same"});
    }
    const auto commands =
        command_enforcement(setup, walls, "Claude's own rules, on the command's text");
    held.insert(held.end(), commands.begin(), commands.end());
    held.push_back(
        {"the repo's hooks, settings and MCP servers", "Claude's --setting-sources", {}});
    return held;
}

bool ClaudeAdapter::is_login(std::string_view name, const StringMap& environment) const {
    const auto uses = [&](const char* cloud) {
        return environment.contains(fmt::format("CLAUDE_CODE_USE_{}", cloud));
    };
    return name.starts_with("ANTHROPIC_") || name.starts_with("CLAUDE_CODE_") ||
           (uses("BEDROCK") && name.starts_with("AWS_")) ||
           (uses("VERTEX") && name == "GOOGLE_APPLICATION_CREDENTIALS") ||
           (uses("FOUNDRY") && name.starts_with("AZURE_"));
}

AgentNeeds ClaudeAdapter::prepare(const Plan& plan, const RoundContext& context) const {
    AgentNeeds needs =
        plan.containment.enclosed() ? claude::needs_in_sandbox(plan, context) : AgentNeeds{};
    needs.environment.merge(claude::gateway_settings(plan, context));
    claude::add_given(plan, context, needs);
    return needs;
}

fs::path ClaudeAdapter::settings_folder(const StringMap& environment) const {
    return claude::users_folder(environment);
}

fs::path ClaudeAdapter::conversation_folder(const Plan& plan, const RoundContext& context) const {
    std::string project = context.workdir;
    std::replace_if(
        project.begin(), project.end(), [](unsigned char c) { return std::isalnum(c) == 0; }, '-');
    return (plan.containment.enclosed() ? context.conversation
                                        : claude::users_folder(context.environment) / "projects") /
           project;
}

/// Only with no profile. Even then it lists no skill to its model, so pastor does if it is to.
bool ClaudeAdapter::loads_itself(const Plan& plan, const SetupItem& item) const {
    if (plan.mode || !item.is_users()) {
        return false;
    }
    return item.kind == AgentSetup::skills
               ? !plan.is_given(item.kind)
               : !plan.containment.enclosed() || item.name == "CLAUDE.md";
}

Strings ClaudeAdapter::unloaded_mcp_servers(const Plan& plan, const RoundContext& context) const {
    Strings names =
        plan.repo ? names_in_json_file(context.workdir / ".mcp.json", {"mcpServers"}) : Strings{};
    const std::string home = variable(context.environment, "HOME");
    const fs::path users = claude::users_state_file(context.environment);
    const auto add = [&](const Strings& path) {
        const Strings more = names_in_json_file(users, path);
        names.insert(names.end(), more.begin(), more.end());
    };
    if (plan.mode || plan.containment.enclosed()) {
        add({"mcpServers"});
    }
    if (plan.repo) {
        add({"projects", expand_home(*plan.repo, home), "mcpServers"});
    }
    return names;
}

StringMap ClaudeAdapter::stored_variables(const StringMap& environment) const {
    return claude::variables_in_settings(environment);
}

bool ClaudeAdapter::lacks_login(const std::string& program, const RoundContext& context) const {
    // One that has expired is lost, not lacking: the task waits for the user to renew it.
    if (claude::has_subscription_login(context.environment)) {
        return false;
    }
    // Not in the repo, whose settings could name a program to run for the key.
    const Captured status =
        capture({{program, "auth", "status"}, context.environment, context.folder}, Seconds(30));
    return !status.succeeded && status.output.find("\"loggedIn\": false") != std::string::npos;
}

std::optional<Diagnosis> ClaudeAdapter::login_gap_in_sandbox(const Plan& plan,
                                                             const RoundContext& context) const {
    return claude::gap_in_sandbox(plan, context);
}

std::string ClaudeAdapter::login_command(const StringMap& environment) const {
    const std::string folder = claude::chosen_folder(environment);
    return (folder.empty() ? "" : "CLAUDE_CONFIG_DIR=" + shell_quote(folder) + " ") +
           "claude auth login";
}

std::unique_ptr<Session> ClaudeAdapter::open(const Plan& plan, const RoundContext& context,
                                             SessionHost& host) const {
    const auto open = plan.interactive ? claude::open_interactive_session : claude::open_session;
    return open(plan, context, host, claude::write_settings(plan, context));
}

}  // namespace pastor
