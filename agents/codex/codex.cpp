#include "agents/codex/codex.hpp"

#include "agents/codex/login.hpp"
#include "agents/enforcement/modes.hpp"
#include "agents/sessions/attachments.hpp"
#include "agents/sessions/fitting.hpp"
#include "agents/sessions/home.hpp"
#include "agents/sessions/mcp.hpp"
#include "agents/sessions/usage_logs.hpp"
#include "core/base/json.hpp"
#include "core/base/process.hpp"
#include "core/config/table.hpp"

namespace pastor {
namespace {

/// Each brings in code or tools that no hook sees, or starts programs that read the user's files.
constexpr std::array kFeaturesOff{
    "plugins",     "apps",         "shell_snapshot",    "image_generation",
    "browser_use", "computer_use", "daemon_auto_start", "skill_mcp_dependency_install"};

/// A JSON string is a TOML string too.
std::string quoted(const std::string& text) { return Json(text).dump(); }

void set(Strings& argv, std::string setting) {
    argv.insert(argv.end(), {"-c", std::move(setting)});
}

/// It runs at the provider, where no hook sees it, and can open pages too.
bool may_search(const Lists& lists) {
    return allows_freely(lists, "WebSearch") && !mentions_tool(lists.deny, "WebFetch") &&
           !mentions_tool(lists.ask, "WebFetch");
}

std::string rules_of(const Lists& lists) {
    // With no rule of its own Codex refuses every `rm -f`. The strictest rule that fits wins.
    std::string rules =
        R"(prefix_rule(pattern=[["rm","sh","bash","zsh","/bin/sh","/bin/bash","/bin/zsh","/usr/bin/bash","/usr/bin/zsh"]], decision="allow"))"
        "\n";
    for (const Strings& words : denied_prefixes(lists)) {
        rules +=
            fmt::format("prefix_rule(pattern={}, decision=\"forbidden\")\n", Json(words).dump());
    }
    return rules;
}

/// Whatever the user has trusted: a trusted repo's hooks, rules and MCP servers would all run.
std::string distrust(const RoundContext& context) {
    Strings entries;
    for (const fs::path& start : std::set{context.workdir, fs::canonical(context.workdir)}) {
        for (fs::path folder = start; folder.has_relative_path(); folder = folder.parent_path()) {
            if (std::string entry = quoted(folder) + "={trust_level=\"untrusted\"}";
                !contains(entries, entry)) {
                entries.push_back(std::move(entry));
            }
        }
    }
    return fmt::format("projects={{{}}}", join(entries, ","));
}

/// On a change of model Codex has the old one sum up the conversation, unless the log lacks that
/// one's hash. A task changes its model only because the old one is at a limit.
void spare_earlier_model(const Plan& plan, const fs::path& conversation) {
    const auto flag = std::find_if(plan.argv.begin(), plan.argv.end(), [](const std::string& word) {
        return word == "-m" || word.starts_with("--model");
    });
    if (flag == plan.argv.end()) {
        return;
    }
    const std::string model = contains(*flag, '=') ? flag->substr(flag->find('=') + 1) : flag[1];
    for (const fs::path& log : logs_below(conversation)) {
        const std::string text = read_file(log, 256 << 20).value_or("");
        if (text.find("\"model\":" + quoted(model)) == std::string::npos) {
            // Of the same length, since Codex keeps offsets into the log.
            write_file(log, replace_all(text, "\"comp_hash\":", "\"past_hash\":"));
        }
    }
}

void add_mcp_servers(const Plan& plan, const RoundContext& context, Strings& arguments) {
    for (const auto& [name, server] : plan.mcp_servers) {
        const Json entry = mcp_entry(context, name);
        // Codex passes on only the variables that are named.
        Strings variables = keys_of(context.environment);
        variables.insert(variables.end(), {"http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY",
                                           "no_proxy", "NO_PROXY"});
        std::erase_if(variables, [](const std::string& own) {
            return own.starts_with("OPENAI_") || own.starts_with("CODEX_");
        });
        set(arguments,
            fmt::format(
                R"(mcp_servers.{}={{command={},args={},env_vars={},required=true,default_tools_approval_mode="approve",startup_timeout_sec={},tool_timeout_sec={}}})",
                name, entry["command"].dump(), entry["args"].dump(), trim(json_line(variables)),
                std::chrono::duration_cast<Seconds>(kMcpStartTimeout).count(),
                kHookTimeout.count()));
    }
}

fs::path codex_folder(const StringMap& environment) {
    return users_place(environment, "CODEX_HOME", ".codex");
}

}  // namespace

CodexAdapter::CodexAdapter()
    : Adapter({.converses = true,
               .resumes = true,
               .counts_usage = true,
               .tested_version = "0.177.3",
               .package = "@openai/codex",
               .apis = {ModelApi::openai},
               .login_command = "codex login",
               .instructions = "AGENTS.md",
               .has_hooks = true,
               // Before its dialogs it shows a box whose hint stands alone.
               .prompt_mark = "· ? for shortcuts",
               .dialogs = {{"Open restricted", "\r"}, {"Use existing model", "2"}},
               .takes_mcp = true,
               .setup_folders = {.in_repo = ".codex",
                                 .instructions = "AGENTS.md",
                                 .subagents = {"agents"},
                                 .commands = {"prompts"},
                                 .shares_skills = true},
               .is_briefed_on_skills = true}) {}

void CodexAdapter::vet(const Setup& setup) const {
    vet_flags(setup, {"--model", "-m",
                      "-c model_reasoning_effort=", "-c model_verbosity=", "-c service_tier="});
    vet_rules(setup, [](const Rule& rule, Decision) -> std::optional<std::string> {
        if (contains(std::array{"Read", "Grep", "Glob"}, tool_of(rule.pattern))) {
            return "it reads files by commands, and has no such tool";
        }
        return std::nullopt;
    });
}

void CodexAdapter::plan(const Setup& setup, const std::optional<std::string>& conversation,
                        Plan& plan) const {
    Strings& argv = plan.argv = setup.command.empty() ? Strings{"codex"} : setup.command;
    if (!setup.interactive) {
        argv.insert(argv.end(), {"exec", "--json", "--skip-git-repo-check"});
    }
    argv.insert(argv.end(), {"--sandbox=danger-full-access", "--dangerously-bypass-hook-trust"});
    // Before any `-c`: those after `resume` would replace those before it.
    plan.continues = is_conversation_id(conversation);
    if (plan.continues) {
        argv.insert(argv.end(), {"resume", conversation.value()});
    }
    const Strings users = user_arguments(setup);
    argv.insert(argv.end(), users.begin(), users.end());
    if (setup.interactive) {
        set(argv, "check_for_update_on_startup=false");
    } else {
        argv.emplace_back("-");
    }
    set(argv, "approval_policy=\"never\"");
    set(argv, "allow_login_shell=false");
    set(argv, "analytics.enabled=false");
    set(argv,
        R"(shell_environment_policy.exclude=["OPENAI_API_KEY","CODEX_API_KEY","CODEX_ACCESS_TOKEN"])");
    if (!may_search(setup.lists)) {
        set(argv, "web_search=\"disabled\"");
    }
    set(argv, "features.hooks=true");
    for (const char* feature : kFeaturesOff) {
        set(argv, fmt::format("features.{}=false", feature));
    }
    Strings events{"UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop"};
    if (!setup.interactive) {
        // A goal is taken up in later turns, and these questions are answered in them.
        set(argv, "features.goals=false");
        set(argv, "tools.experimental_request_user_input.enabled=false");
        events.insert(events.end(), {"SubagentStart", "SubagentStop"});
    }
    for (const std::string& event : events) {
        set(argv,
            fmt::format(R"(hooks.{}=[{{hooks=[{{type="command",command="{}",timeout={}}}]}}])",
                        event, kHookCommand, kHookTimeout.count()));
    }
}

std::vector<Enforcement> CodexAdapter::enforcement(const Setup& setup,
                                                   const std::optional<Walls>& walls) const {
    auto held = walled_enforcement(setup, walls, "", true);
    held.push_back(
        {"the repo's hooks, rules and MCP servers", "marking it untrusted in Codex", {}});
    return held;
}

bool CodexAdapter::is_login(std::string_view name, const StringMap& /*environment*/) const {
    return name.starts_with("OPENAI_") || name.starts_with("CODEX_");
}

/// Not by `codex login status`, which knows nothing of a provider in the user's config.
bool CodexAdapter::lacks_login(const std::string& /*program*/, const RoundContext& context) const {
    const fs::path users = codex_folder(context.environment);
    return !fs::exists(users / "auth.json") && !fs::exists(users / "config.toml") &&
           !context.environment.contains("CODEX_API_KEY") &&
           !context.environment.contains("OPENAI_API_KEY") &&
           !context.environment.contains("CODEX_ACCESS_TOKEN");
}

std::optional<Diagnosis> CodexAdapter::login_gap_in_sandbox(const Plan& /*plan*/,
                                                            const RoundContext& context) const {
    const fs::path users = codex_folder(context.environment);
    const std::string config = read_file(users / "config.toml", 1 << 20).value_or("");
    if (fs::exists(users / "auth.json") ||
        config.find("cli_auth_credentials_store") == std::string::npos) {
        return std::nullopt;
    }
    return Diagnosis{
        "a sandbox cannot reach a login in the keyring",
        "set cli_auth_credentials_store = \"file\" in Codex's config.toml, and run `codex login`"};
}

fs::path CodexAdapter::settings_folder(const StringMap& environment) const {
    return codex_folder(environment);
}

bool CodexAdapter::loads_itself(const Plan& plan, const SetupItem& item) const {
    if (item.kind == AgentSetup::skills && !plan.is_given(item.kind)) {
        return !item.is_users() || (item.is_shared && !plan.containment.enclosed());
    }
    return item.kind == AgentSetup::instructions;
}

/// With its own login it has the user's config, and the servers in that.
Strings CodexAdapter::unloaded_mcp_servers(const Plan& plan, const RoundContext& context) const {
    Strings names;
    for (const fs::path& folder : {plan.api ? codex_folder(context.environment) : "",
                                   plan.repo ? context.workdir / ".codex" : ""}) {
        Problems ignored;
        std::error_code absent;
        const fs::path file = folder / "config.toml";
        const bool is_there = !folder.empty() && fs::is_regular_file(file, absent) &&
                              fs::file_size(file, absent) < (1 << 20);
        auto config = is_there ? Table::parse(file, read_file(file, 1 << 20).value_or(""), ignored)
                               : std::nullopt;
        for (const Table& server :
             config ? config->named_tables("mcp_servers") : std::vector<Table>{}) {
            names.push_back(server.name());
        }
    }
    return names;
}

/// Its databases name each log by its whole path, and are made anew from the logs.
void CodexAdapter::adopt_conversation(const RoundContext& context) const {
    for (const auto& entry : fs::directory_iterator(context.conversation)) {
        if (entry.path().filename().native().find(".sqlite") != std::string::npos) {
            fs::remove_all(entry);
        }
    }
    for (const fs::path& log : logs_below(context.conversation)) {
        const std::string text = read_file(log, 256 << 20).value_or("");
        // A thread goes on in the folder that its log names.
        if (const std::string earlier =
                text_at(member(parse_json(first_line(text)), "payload"), "cwd");
            !earlier.empty()) {
            write_file(log, replace_all(text, trim(json_line(earlier)),
                                        trim(json_line(context.workdir.native()))));
        }
    }
}

AgentNeeds CodexAdapter::prepare(const Plan& plan, const RoundContext& context) const {
    AgentNeeds needs = fresh_home(context);
    needs.environment = gateway_variables(plan, context);
    needs.environment.insert(
        {{"CODEX_HOME", context.home}, {"CODEX_SQLITE_HOME", context.conversation}});
    fs::create_directory_symlink(context.conversation, context.home / "sessions");
    spare_earlier_model(plan, context.conversation);
    fs::create_directory(context.home / "rules");
    write_file(context.home / "rules/pastor.rules", rules_of(plan.lists));
    set(needs.arguments, distrust(context));

    add_mcp_servers(plan, context, needs.arguments);
    for (const AttachedImage& image : attached_images(plan, context)) {
        needs.arguments.push_back("--image=" + image.file.string());
    }
    // Its own list has the checkout's skills, which may be anyone's.
    if (plan.is_given(AgentSetup::skills)) {
        set(needs.arguments, "skills.include_instructions=false");
    }
    link_own_setup(context, AgentSetup::skills, context.home / "skills");
    link_own_setup(context, AgentSetup::subagents, context.home / "agents");
    link_own_setup(context, AgentSetup::commands, context.home / "prompts");
    const fs::path users = codex_folder(context.environment);
    lend(needs, users / "AGENTS.md", context.home / "AGENTS.md", Access::read);
    if (plan.api) {
        set(needs.arguments, "model_provider=\"pastor\"");
        set(needs.arguments,
            fmt::format(
                R"(model_providers.pastor={{name="pastor",base_url="{}/v1",env_key="OPENAI_API_KEY"}})",
                context.gateway));
    } else {
        codex::share_login(needs, users, plan, context);
        lend(needs, users / "config.toml", context.home / "config.toml", Access::read);
        needs.hosts = hosts_of(variable(context.environment, "OPENAI_BASE_URL"),
                               {"api.openai.com", "chatgpt.com", "auth.openai.com"});
    }
    return needs;
}

}  // namespace pastor
