#include "agents/opencode/opencode.hpp"

#include "agents/embedded.hpp"
#include "agents/enforcement/modes.hpp"
#include "agents/opencode/models.hpp"
#include "agents/sessions/attachments.hpp"
#include "agents/sessions/fitting.hpp"
#include "agents/sessions/home.hpp"
#include "agents/sessions/mcp.hpp"
#include "core/base/json.hpp"
#include "core/base/process.hpp"

namespace pastor {
namespace {

constexpr std::string_view kProvider = "pastor/";
constexpr std::array kConfigFiles{"opencode.json", "opencode.jsonc"};
constexpr std::array kLoginPrefixes{
    "OPENCODE_", "ANTHROPIC_", "OPENAI_",   "OPENROUTER_", "GEMINI_", "GOOGLE_GENERATIVE_AI_",
    "GROQ_",     "MISTRAL_",   "DEEPSEEK_", "XAI_"};

struct BaseFolder {
    const char* name;
    const char* usual;
};
constexpr std::array<BaseFolder, 4> kBaseFolders{{{"CONFIG", ".config"},
                                                  {"DATA", ".local/share"},
                                                  {"STATE", ".local/state"},
                                                  {"CACHE", ".cache"}}};

/// Turns `--model NAME` and `-m NAME` into `--model=NAME`, behind `prefix`. Returns the last NAME.
std::string rewrite_model(Strings& argv, std::string_view prefix) {
    std::string model;
    for (auto word = argv.begin(); word != argv.end(); ++word) {
        if ((*word == "--model" || *word == "-m") && word + 1 != argv.end()) {
            word = argv.erase(word);
            word->insert(0, "--model=");
        }
        if (word->starts_with("--model=")) {
            model = word->substr(word->find('=') + 1);
            word->insert(word->find('=') + 1, prefix);
        }
    }
    return model;
}

fs::path opencode_folder(const StringMap& environment) {
    return users_place(environment, "XDG_CONFIG_HOME", ".config") / "opencode";
}

Json users_opencode_config(const RoundContext& context) {
    const fs::path folder = opencode_folder(context.environment);
    for (const char* name : kConfigFiles) {
        if (const auto text = read_file(folder / name, 1 << 20)) {
            return Json::parse(*text, nullptr, false, true);
        }
    }
    return {};
}

Json provider_for(const Plan& plan, const RoundContext& context) {
    Strings argv = plan.argv;
    const std::string model = rewrite_model(argv, "").substr(kProvider.size());
    // OpenAI's own models want its Responses API; every other server has chat completions.
    const bool is_openais = model.starts_with("gpt-") && !model.starts_with("gpt-oss");
    const char* library = plan.api == ModelApi::anthropic ? "anthropic"
                          : plan.api == ModelApi::gemini  ? "google"
                          : is_openais                    ? "openai"
                                                          : "openai-compatible";
    return {{"npm", fmt::format("@ai-sdk/{}", library)},
            {"models", {{model, opencode::model_entry(model, users_opencode_config(context))}}},
            {"options",
             {{"baseURL", context.gateway + (plan.api == ModelApi::gemini ? "/v1beta" : "/v1")},
              {"apiKey", plan.token}}}};
}

/// The last rule that matches wins, so the order of keys matters. The plugin has the say over all
/// that is not denied here, since a question of OpenCode's own would end the run.
nlohmann::ordered_json permissions_for(const Plan& plan) {
    nlohmann::ordered_json rules{{"*", "allow"}, {"question", "deny"}, {"bash", {{"*", "allow"}}}};
    for (const Strings& words : denied_prefixes(plan.lists)) {
        rules["bash"][join(words, " ") + " *"] = "deny";
    }
    for (const char* tool : {"Read", "Glob", "Grep", "Edit", "WebFetch", "WebSearch"}) {
        if (denies_tool(plan.lists, tool) ||
            (std::string_view(tool) == "Edit" && plan.mode == Mode::read_only)) {
            rules[lower(tool)] = "deny";
        }
    }
    return rules;
}

/// These load even with OPENCODE_DISABLE_PROJECT_CONFIG, and with --pure.
void refuse_plugins_in(const fs::path& folder, const Plan& plan) {
    constexpr const char* kEffect = "would run inside the agent";
    std::error_code absent;
    for (const char* name : {"plugin", "plugins"}) {
        for (const auto& entry : fs::directory_iterator(folder / ".opencode" / name, absent)) {
            if (contains(std::array{".js", ".ts"}, entry.path().extension()) ||
                contains(std::array{".js", ".ts"}, entry.path().filename())) {
                refuse_repo_file(plan, entry, kEffect);
            }
        }
    }
    for (const char* name : kConfigFiles) {
        for (const fs::path& file : {folder / name, folder / ".opencode" / name}) {
            // By its text, which may have comments. A key can also be spelt with escapes.
            const std::string text =
                fs::is_regular_file(file, absent) ? read_file(file, 1 << 20).value_or("") : "";
            if (text.find("\"plugin") != std::string::npos ||
                text.find("\\u00") != std::string::npos) {
                refuse_repo_file(plan, file, fmt::format("names plugins, which {}", kEffect));
            }
        }
    }
}

/// With its one package seemingly there, OpenCode does not wait a minute for the network.
void write_config_folder(const fs::path& folder) {
    fs::create_directories(folder / "node_modules");
    fs::create_directory(folder / "plugins");
    write_file(folder / ".gitignore", "");
    write_file(folder / "package-lock.json",
               R"({"packages":{"":{"dependencies":{"@opencode-ai/plugin":"*"}}}})");
    write_file(folder / "plugins/pastor.js", kOpenCodePlugin);
}

void lend_login(AgentNeeds& needs, const RoundContext& context) {
    const auto lend_from = [&](const BaseFolder& base, const char* name, Access access) {
        lend(needs,
             users_place(context.environment, fmt::format("XDG_{}_HOME", base.name).c_str(),
                         base.usual) /
                 "opencode" / name,
             context.home / lower(base.name) / "opencode" / name, access);
    };
    for (const char* name : {"opencode.json", "opencode.jsonc", "AGENTS.md"}) {
        lend_from(kBaseFolders[0], name, Access::read);
    }
    lend_from(kBaseFolders[1], "auth.json", Access::write);
    lend_from(kBaseFolders[2], "model.json", Access::read);
}

}  // namespace

OpenCodeAdapter::OpenCodeAdapter()
    : Adapter({.converses = true,
               .resumes = true,
               .counts_usage = true,
               .tested_version = "1.19.5",
               .package = "opencode-ai",
               .apis = {ModelApi::anthropic, ModelApi::openai, ModelApi::gemini},
               .login_command = "opencode auth login",
               .instructions = "AGENTS.md",
               .subagent_folders = {".opencode/agent", ".opencode/agents"},
               .has_hooks = true,
               .prompt_mark = "commands",
               .takes_mcp = true,
               .setup_folders = {.in_repo = ".opencode",
                                 .instructions = "AGENTS.md",
                                 .subagents = {"agent", "agents"},
                                 .commands = {"command", "commands"},
                                 .shares_skills = true}}) {}

void OpenCodeAdapter::vet(const Setup& setup) const {
    vet_flags(setup, {"--model", "-m", "--variant"});
    vet_rules(setup, [](const Rule&, Decision) { return std::nullopt; });
    if (Strings arguments = user_arguments(setup);
        setup.provider && rewrite_model(arguments, "").empty()) {
        throw Error(
            "model_required",
            R"(agent {} has to be told which model of provider {} to use; choose one with args = ["--model", "NAME"], or add --agent-arg=--model=NAME)",
            setup.agent, *setup.provider);
    }
    if (Strings arguments = user_arguments(setup);
        setup.api == ModelApi::gemini && contains(rewrite_model(arguments, ""), '/')) {
        throw Error(
            "model_required",
            "with provider {}, name the model without a vendor before it, as in gemini-2.5-pro",
            setup.provider.value_or(""));
    }
}

void OpenCodeAdapter::plan(const Setup& setup, const std::optional<std::string>& conversation,
                           Plan& plan) const {
    plan.continues = is_conversation_id(conversation);
    Strings fixed = setup.interactive ? Strings{} : Strings{"run", "--format=json"};
    if (plan.continues) {
        fixed.push_back("--session=" + conversation.value());
    } else if (!setup.interactive) {
        fixed.push_back("--title=" + task_name(plan.task));  // One of its own would cost a request.
    }
    plan.argv = command_line(setup, "opencode", fixed);
    if (setup.interactive) {
        plan.env["PASTOR_INTERACTIVE"] = "1";
    }
    rewrite_model(plan.argv, setup.provider ? kProvider : "");
    for (const char* off :
         {"PROJECT_CONFIG", "AUTOUPDATE", "CLAUDE_CODE", "LSP_DOWNLOAD", "MODELS_FETCH"}) {
        plan.env[fmt::format("OPENCODE_DISABLE_{}", off)] = "1";
    }
    if (plan.is_given(AgentSetup::skills)) {  // Those of the checkout may be anyone's.
        plan.env["OPENCODE_DISABLE_EXTERNAL_SKILLS"] = "1";
    }
    plan.env["OPENCODE_EXPERIMENTAL_BASH_DEFAULT_TIMEOUT_MS"] =
        std::to_string(std::chrono::milliseconds(kHookTimeout).count());
}

std::vector<Enforcement> OpenCodeAdapter::enforcement(const Setup& setup,
                                                      const std::optional<Walls>& walls) const {
    auto held = walled_enforcement(
        setup, walls, setup.mode == Mode::read_only ? "OpenCode's permissions" : "", true);
    held.push_back({"the repo's settings, MCP servers and plugins",
                    "OPENCODE_DISABLE_PROJECT_CONFIG, and refusing a repo that has plugins",
                    {}});
    return held;
}

bool OpenCodeAdapter::is_login(std::string_view name, const StringMap& /*environment*/) const {
    return std::any_of(kLoginPrefixes.begin(), kLoginPrefixes.end(),
                       [&](const char* prefix) { return name.starts_with(prefix); });
}

fs::path OpenCodeAdapter::settings_folder(const StringMap& environment) const {
    return opencode_folder(environment);
}

bool OpenCodeAdapter::loads_itself(const Plan& plan, const SetupItem& item) const {
    if (item.is_shared && !plan.is_given(item.kind)) {
        return !item.is_users() || !plan.containment.enclosed();
    }
    return !plan.api && item.kind == AgentSetup::instructions;
}

Strings OpenCodeAdapter::unloaded_mcp_servers(const Plan& plan, const RoundContext& context) const {
    Strings names;
    for (const fs::path& folder :
         {plan.api ? settings_folder(context.environment) : "", plan.repo ? context.workdir : ""}) {
        for (const char* file : kConfigFiles) {
            const Strings some =
                folder.empty() ? Strings{} : names_in_json_file(folder / file, {"mcp"});
            names.insert(names.end(), some.begin(), some.end());
        }
    }
    return names;
}

/// A session goes on in the folder that its row names.
void OpenCodeAdapter::adopt_conversation(const RoundContext& context) const {
    make_private_folder(context.home);
    const StringMap environment{{"HOME", context.home},
                                {"PATH", variable(context.environment, "PATH")},
                                {"OPENCODE_DB", context.conversation / "opencode.db"}};
    const std::string update = fmt::format("UPDATE session SET directory = CAST(x'{}' AS TEXT)",
                                           to_hex(context.workdir.native()));
    const Captured moved = capture(
        {{context.program, "db", "--pure", update}, environment, context.home}, Seconds(60));
    fs::remove_all(context.home);
    if (!moved.succeeded) {
        throw Error("runtime_error", "opencode could not move its conversation here: {}",
                    clip(first_line(moved.output), 300));
    }
}

AgentNeeds OpenCodeAdapter::prepare(const Plan& plan, const RoundContext& context) const {
    for (const fs::path& folder : project_folders(context)) {
        refuse_plugins_in(folder, plan);
    }
    AgentNeeds needs = fresh_home(context);
    for (const BaseFolder& base : kBaseFolders) {
        const std::string name = fmt::format("XDG_{}_HOME", base.name);
        needs.environment[name] = context.home / lower(base.name);
        // The plugin gives them back to commands.
        needs.environment[fmt::format("PASTOR_USERS_{}", base.name)] =
            needs.restored_for_commands[name] =
                plan.containment.enclosed() ? "" : variable(context.environment, name);
    }
    const fs::path own = context.home / "config/opencode";
    write_config_folder(own);
    link_own_setup(context, AgentSetup::skills, own / "skills");
    link_own_setup(context, AgentSetup::subagents, own / "agents");
    link_own_setup(context, AgentSetup::commands, own / "commands");
    for (const AttachedImage& image :
         plan.interactive ? std::vector<AttachedImage>{} : attached_images(plan, context)) {
        needs.arguments.push_back("--file=" + image.file.string());
    }

    nlohmann::ordered_json config{{"snapshot", false},
                                  {"share", "disabled"},
                                  {"formatter", false},
                                  {"lsp", false},
                                  {"permission", permissions_for(plan)}};
    for (const auto& [name, server] : plan.mcp_servers) {
        config["mcp"][name] = {{"type", "local"},
                               {"command", mcp_command(context, name)},
                               {"timeout", std::chrono::milliseconds(kHookTimeout).count()}};
    }
    if (plan.api) {
        config["enabled_providers"] = {"pastor"};
        config["provider"]["pastor"] = provider_for(plan, context);
    } else {
        lend_login(needs, context);
    }
    needs.environment["OPENCODE_CONFIG_CONTENT"] = config.dump();
    needs.environment["OPENCODE_DB"] = context.conversation / "opencode.db";
    return needs;
}

}  // namespace pastor
