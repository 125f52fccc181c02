#include "agents/gemini/gemini.hpp"

#include <fcntl.h>

#include "agents/enforcement/modes.hpp"
#include "agents/gemini/tools.hpp"
#include "agents/sessions/fitting.hpp"
#include "agents/sessions/home.hpp"
#include "agents/sessions/mcp.hpp"
#include "agents/sessions/usage_logs.hpp"
#include "agents/setup/found.hpp"
#include "agents/setup/front_matter.hpp"
#include "core/base/json.hpp"
#include "core/base/process.hpp"
#include "core/base/random.hpp"

namespace pastor {
namespace {

constexpr const char* kPolicyFile = "policy.toml";
constexpr std::array kLoginFiles{"oauth_creds.json", "gemini-credentials.json",
                                 "google_accounts.json"};

const char* approval_mode(const std::optional<Mode>& mode) {
    return mode == Mode::read_only ? "plan" : mode == Mode::full ? "yolo" : "auto_edit";
}

/// Every value goes through JSON, whose strings and lists are TOML's too: a policy with a syntax
/// error only makes Gemini warn.
std::string policy_of(const Plan& plan) {
    std::string policy;
    const auto add = [&](const Json& tool, const char* decision, int priority,
                         const std::string& more = "") {
        policy += fmt::format("[[rule]]\ntoolName = {}\ndecision = \"{}\"\npriority = {}\n{}\n",
                              tool.dump(), decision, priority, more);
    };
    // The hook has the say over the rest. Headless, leaving plan mode would turn on yolo.
    add("*", "allow", 100, "allowRedirection = true\n");
    add({"enter_plan_mode", "exit_plan_mode", "ask_user"}, "deny", 999);
    for (const auto& [own, name] : gemini::kTools) {
        const bool writes = std::string_view(name) == "Edit" || std::string_view(name) == "Write";
        if (std::string_view(name) != "Bash" &&
            (denies_tool(plan.lists, name) || (writes && plan.mode == Mode::read_only))) {
            add(own, "deny", 900);
        }
    }
    for (const Strings& words : denied_prefixes(plan.lists)) {
        add("run_shell_command", "deny", 900,
            fmt::format("commandPrefix = {}\n", Json(join(words, " ")).dump()));
    }
    return policy;
}

fs::path gemini_folder(const StringMap& environment) {
    return users_place(environment, "GEMINI_CLI_HOME", "") / ".gemini";
}

Json users_gemini_settings(const StringMap& environment) {
    return Json::parse(
        read_file(gemini_folder(environment) / "settings.json", 1 << 20).value_or("{}"), nullptr,
        false, true);
}

/// Gemini loads the skills of its checkout, which may be anyone's, unless each is turned off.
Strings skills_not_given(const Plan& plan, const RoundContext& context) {
    Strings names;
    for (const SetupItem& item : repos_setup(adapter_for(plan.kind).traits, context.workdir)) {
        if (item.kind == AgentSetup::skills &&
            !fs::exists(setup_in(context.folder) / "skills" / item.name)) {
            const Fd file(
                ::open((item.path / "SKILL.md").c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
            names.push_back(FrontMatter(read_some(file.get())).value("name"));
        }
    }
    return names;
}

/// Of the user's own settings only the way of logging in and the model carry over.
Json settings_for(const Plan& plan, const RoundContext& context) {
    const std::chrono::milliseconds timeout = kHookTimeout;
    const auto hook = Json::array({{{"hooks", Json::array({{{"type", "command"},
                                                            {"command", kHookCommand},
                                                            {"timeout", timeout}}})}}});
    Json settings{
        {"hooks",
         {{"BeforeAgent", hook}, {"BeforeTool", hook}, {"AfterTool", hook}, {"AfterAgent", hook}}}};
    if (plan.interactive) {
        settings["ide"]["hasSeenNudge"] = true;
        settings["hooksConfig"]["notifications"] = false;
    }
    for (const auto& [name, server] : plan.mcp_servers) {
        settings["mcpServers"][name] = mcp_entry(context, name);
        settings["mcpServers"][name]["timeout"] = timeout;
    }
    if (plan.is_given(AgentSetup::skills)) {
        settings["skills"]["disabled"] = skills_not_given(plan, context);
    }
    settings["advanced"]["ignoreLocalEnv"] = true;
    settings["privacy"]["usageStatisticsEnabled"] = false;
    settings["general"] = {{"enableAutoUpdate", false}, {"sessionRetention", {{"enabled", false}}}};
    settings["tools"]["shell"] = {{"enableInteractiveShell", false},
                                  {"inactivityTimeout", kHookTimeout}};
    // It reads GEMINI.md all the same, but no file that another setting names.
    settings["context"]["fileName"] = "PASTOR-" + random_hex(8);

    const Json users = users_gemini_settings(context.environment);
    const Json& auth = member(member(users, "security"), "auth");
    if (plan.api || (auth.is_null() && context.environment.contains("GEMINI_API_KEY"))) {
        settings["security"]["auth"]["selectedType"] = "gemini-api-key";
    } else if (auth.is_object()) {
        settings["security"]["auth"] = auth;
    }
    if (member(users, "model").is_object()) {
        settings["model"] = users["model"];
    }
    return settings;
}

/// When a turn fails or is stopped, Gemini notes in its log that all of that turn is to be
/// forgotten.
void restore_last_turn(const fs::path& conversation) {
    for (const fs::path& log : logs_below(conversation)) {
        const std::string text = read_file(log, 256 << 20).value_or("");
        const auto rewind =
            text.find("\n{\"$rewindTo\"", std::min(text.rfind("\n{\"id\""), text.size()));
        if (rewind != std::string::npos) {
            fs::resize_file(log, rewind + 1);
        }
    }
}

}  // namespace

GeminiAdapter::GeminiAdapter()
    : Adapter({.converses = true,
               .resumes = true,
               .counts_usage = true,
               .tested_version = "0.72.0",
               .package = "@google/gemini-cli",
               .apis = {ModelApi::gemini},
               .login_command = "gemini",
               .instructions = "GEMINI.md",
               .subagent_folders = {".gemini/agents"},
               .has_hooks = true,
               .prompt_mark = "Type your message",
               .takes_mcp = true,
               .setup_folders = {.in_repo = ".gemini",
                                 .instructions = "GEMINI.md",
                                 .subagents = {"agents"},
                                 .commands = {"commands"},
                                 .shares_skills = true},
               .obeys_checkout = true}) {}

void GeminiAdapter::vet(const Setup& setup) const {
    vet_flags(setup, {"--model", "-m"});
    vet_rules(setup, [](const Rule&, Decision) { return std::nullopt; });
}

void GeminiAdapter::plan(const Setup& setup, const std::optional<std::string>& conversation,
                         Plan& plan) const {
    plan.continues = is_conversation_id(conversation);
    plan.argv = command_line(
        setup, "gemini",
        {"--skip-trust", setup.interactive ? "--output-format=text" : "--output-format=stream-json",
         fmt::format("--approval-mode={}", approval_mode(setup.mode)),
         fmt::format("--policy={}/{}", kRoundFolder, kPolicyFile),
         "--allowed-mcp-server-names=" + (plan.mcp.empty() ? "none" : join(plan.mcp, ",")),
         plan.continues ? "--resume=" + conversation.value() : "--session-id=" + random_uuid()});
    plan.env["GEMINI_CLI_NO_RELAUNCH"] = "true";
    plan.env["GEMINI_SANDBOX"] = "false";
    // Set from the start, it lets the repo's hooks run.
    plan.env["GEMINI_CLI_TRUST_WORKSPACE"] = "";
}

std::vector<Enforcement> GeminiAdapter::enforcement(const Setup& setup,
                                                    const std::optional<Walls>& walls) const {
    auto held =
        walled_enforcement(setup, walls,
                           setup.mode == Mode::read_only ? "Gemini's plan mode with its exit closed"
                                                         : "Gemini's auto-edit mode",
                           true);
    held.push_back({"the repo's hooks, settings and MCP servers",
                    "Gemini's --skip-trust, and refusing a repo that has .gemini/.env",
                    {}});
    return held;
}

bool GeminiAdapter::is_login(std::string_view name, const StringMap& /*environment*/) const {
    return name.starts_with("GEMINI_") || name.starts_with("GOOGLE_");
}

bool GeminiAdapter::lacks_login(const std::string& /*program*/, const RoundContext& context) const {
    const fs::path users = gemini_folder(context.environment);
    return !fs::exists(users / "settings.json") && !fs::exists(users / ".env") &&
           !context.environment.contains("GEMINI_API_KEY") &&
           !context.environment.contains("GOOGLE_GENAI_USE_VERTEXAI");
}

std::optional<Diagnosis> GeminiAdapter::login_gap_in_sandbox(const Plan& plan,
                                                             const RoundContext& context) const {
    const fs::path users = gemini_folder(context.environment);
    const Json settings = users_gemini_settings(context.environment);
    const std::string type = text_at(member(member(settings, "security"), "auth"), "selectedType");
    if (context.environment.contains("GEMINI_API_KEY") ||
        context.environment.contains("GOOGLE_API_KEY") || fs::exists(users / ".env")) {
        return std::nullopt;
    }
    const char* gap = nullptr;
    if (type == "vertex-ai" || context.environment.contains("GOOGLE_GENAI_USE_VERTEXAI")) {
        gap = "a sandbox has none of gcloud's credentials";
    } else if (type == "gemini-api-key" && !fs::exists(users / "gemini-credentials.json")) {
        gap = "a sandbox cannot reach a key in the keyring";
    } else if (type == "gemini-api-key" && plan.containment.level != Isolation::sandbox) {
        gap = "its stored key opens only under your user's name, which a container may not have";
    } else {
        return std::nullopt;
    }
    return Diagnosis{gap, fmt::format("put GEMINI_API_KEY in {}, or give the agent a provider",
                                      (users / ".env").string())};
}

fs::path GeminiAdapter::settings_folder(const StringMap& environment) const {
    return gemini_folder(environment);
}

bool GeminiAdapter::loads_itself(const Plan& plan, const SetupItem& item) const {
    return item.kind == AgentSetup::skills && !item.is_users() && !plan.is_given(item.kind);
}

Strings GeminiAdapter::unloaded_mcp_servers(const Plan& plan, const RoundContext& context) const {
    Strings names =
        names_in_json_file(gemini_folder(context.environment) / "settings.json", {"mcpServers"});
    const Strings repos =
        plan.repo ? names_in_json_file(context.workdir / ".gemini/settings.json", {"mcpServers"})
                  : Strings{};
    names.insert(names.end(), repos.begin(), repos.end());
    return names;
}

/// It has a folder for each project, with a file that names the project's path.
void GeminiAdapter::adopt_conversation(const RoundContext& context) const {
    for (const auto& project : fs::directory_iterator(context.conversation)) {
        if (const fs::path mark = project.path() / ".project_root"; fs::is_regular_file(mark)) {
            write_file(mark, context.workdir.native());
        }
    }
}

AgentNeeds GeminiAdapter::prepare(const Plan& plan, const RoundContext& context) const {
    const fs::path users = gemini_folder(context.environment);
    for (const fs::path& folder : project_folders(context)) {
        if (const fs::path file = folder / ".gemini/.env";
            fs::exists(file) && file.parent_path() != fs::weakly_canonical(users)) {
            refuse_repo_file(plan, file, "would set variables for the agent and its hooks");
        }
    }
    AgentNeeds needs = fresh_home(context);
    restore_last_turn(context.conversation);
    needs.environment = gateway_variables(plan, context);
    needs.environment["GEMINI_CLI_HOME"] = context.home;
    const fs::path own = context.home / ".gemini";
    fs::create_directory(own);
    fs::create_directory_symlink(context.conversation, own / "tmp");
    write_file(own / "settings.json", json_line(settings_for(plan, context)));
    write_file(context.folder / kPolicyFile, policy_of(plan));
    link_own_setup(context, AgentSetup::skills, own / "skills");
    link_own_setup(context, AgentSetup::subagents, own / "agents");
    link_own_setup(context, AgentSetup::commands, own / "commands");
    // Its own tools reach no folder that is not named, and it asks about one that is not trusted.
    Json trusted = Json::object();
    for (const fs::path& folder : {given_in(context.folder), context.out()}) {
        if (fs::exists(folder)) {
            needs.arguments.push_back("--include-directories=" + folder.string());
            trusted[folder.string()] = "TRUST_FOLDER";
        }
    }
    write_file(own / "trustedFolders.json", json_line(trusted));
    if (!plan.api) {
        for (const char* name : kLoginFiles) {
            lend(needs, users / name, own / name, Access::write);
        }
        lend(needs, users / ".env", own / ".env", Access::read);
        needs.hosts = hosts_of(variable(context.environment, "GOOGLE_GEMINI_BASE_URL"),
                               {"generativelanguage.googleapis.com", "cloudcode-pa.googleapis.com",
                                "oauth2.googleapis.com"});
    }
    return needs;
}

}  // namespace pastor
