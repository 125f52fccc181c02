#include "agents/claude/settings.hpp"

#include "core/base/json.hpp"
#include "core/base/process.hpp"

namespace pastor::claude {
namespace {

constexpr std::size_t kMaxSettingsBytes = 1 << 20;
constexpr std::array kLoginKeys{"apiKeyHelper", "awsAuthRefresh", "awsCredentialExport"};

void add_denies(const Json& settings, Json& denies) {
    for (const Json& rule : member(member(settings, "permissions"), "deny")) {
        if (rule.is_string()) {
            denies.push_back(rule);
        }
    }
}

Json users_settings(const StringMap& environment) {
    return read_json(users_folder(environment) / "settings.json", kMaxSettingsBytes);
}

/// The rules that the guard leaves to Claude: those on tools, and all of them when it cannot run.
Json rules_left_to_claude(const Plan& plan, const RoundContext& context) {
    const bool no_guard = context.walls.no_guard.has_value();
    Json rules{{"deny", Json::array()}, {"ask", Json::array()}};
    for (const Rule& rule : plan.lists.deny) {
        if (rule.spares_workspace && no_guard) {
            rules["deny"].push_back(rule.pattern);
        }
    }
    for (const Rule& rule : plan.lists.ask) {
        if (!names_every_command(rule.pattern) && !plan.is_heads_tool(rule.pattern) &&
            (no_guard || tool_of(rule.pattern) != "Bash" || blind_spot_of(rule))) {
            rules["ask"].push_back(rule.pattern);
        }
    }
    for (const RiskyRule& risky : risky_list()) {
        if (no_guard && plan.oversight.has_risky_list(plan.mode) &&
            risky.condition == Condition::none) {
            rules["ask"].push_back(risky.rule.pattern);
        }
    }
    return rules;
}

/// With `args`, Claude starts the program itself, and not through a shell.
Json interactive_hooks() {
    const Json hook{{"type", "command"},
                    {"command", own_executable().string()},
                    {"args", {"hook"}},
                    {"timeout", kHookTimeout}};
    Json hooks;
    for (const char* event :
         {"SessionStart", "UserPromptSubmit", "PreToolUse", "PermissionRequest", "PostToolUse",
          "PostToolUseFailure", "Stop", "StopFailure", "Notification"}) {
        hooks[event][0]["hooks"][0] = hook;
    }
    hooks["PreToolUse"][0]["hooks"][0]["onFailure"] = "block";
    hooks["Notification"][0]["matcher"] = "idle_prompt";  // An interrupted turn has no Stop.
    return hooks;
}

}  // namespace

Json read_json(const fs::path& file, std::size_t limit) {
    try {
        return parse_json(read_file(file, limit).value_or("{}"));
    } catch (const Error&) {
        return {};
    }
}

std::string chosen_folder(const StringMap& environment) {
    return variable(environment, environment.contains(kUsersFolderVariable) ? kUsersFolderVariable
                                                                            : "CLAUDE_CONFIG_DIR");
}

fs::path users_folder(const StringMap& environment) {
    const fs::path own = chosen_folder(environment);
    return own.empty() ? fs::path(variable(environment, "HOME")) / ".claude" : own;
}

fs::path users_state_file(const StringMap& environment) {
    const std::string own = chosen_folder(environment);
    return fs::path(own.empty() ? variable(environment, "HOME") : own) / ".claude.json";
}

StringMap variables_in_settings(const StringMap& environment) {
    StringMap variables;
    const Json user = users_settings(environment);
    for (const auto& entry : member(user, "env").items()) {
        const Json& value = entry.value();
        variables[entry.key()] = value.is_string() ? value.get<std::string>() : value.dump();
    }
    return variables;
}

bool has_login_command(const StringMap& environment) {
    const Json user = users_settings(environment);
    return std::any_of(kLoginKeys.begin(), kLoginKeys.end(),
                       [&](const char* key) { return member(user, key).is_string(); });
}

StringMap gateway_settings(const Plan& plan, const RoundContext& context) {
    if (!plan.api) {
        return {};
    }
    return {{"ANTHROPIC_BASE_URL", context.gateway},
            {"ANTHROPIC_AUTH_TOKEN", plan.token},
            {"ANTHROPIC_API_KEY", ""},
            {"CLAUDE_CODE_USE_BEDROCK", ""},
            {"CLAUDE_CODE_USE_VERTEX", ""},
            {"CLAUDE_CODE_USE_FOUNDRY", ""},
            {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"}};
}

Strings write_settings(const Plan& plan, const RoundContext& context) {
    Json settings{{"permissions", rules_left_to_claude(plan, context)}};
    Json& denies = settings["permissions"]["deny"];
    const Json user = users_settings(context.environment);
    Strings login_commands;
    for (const char* key : kLoginKeys) {
        if (member(user, key).is_string() && !plan.api) {
            login_commands.push_back(text_at(user, key));
            settings[key] = user[key];
        }
    }
    const bool enclosed = plan.containment.enclosed();
    // WebFetch first asks Anthropic about each domain, which a sandbox may have no way to do.
    if (enclosed || (plan.mode && member(user, "skipWebFetchPreflight") == true)) {
        settings["skipWebFetchPreflight"] = true;
    }
    if (plan.mode || enclosed) {
        if (member(user, "model").is_string()) {
            settings["model"] = user["model"];
        }
        StringMap all = context.environment;
        const StringMap stored = variables_in_settings(context.environment);
        all.insert(stored.begin(), stored.end());
        for (const auto& [name, value] : stored) {
            if (!plan.env.contains(name) && !name.ends_with("TMPDIR") &&
                !is_withheld(name, value, plan, all) &&
                (!enclosed || is_own_login(name, plan, all) ||
                 contains(plan.containment.sandbox.env, name))) {
                settings["env"][name] = value;
            }
        }
        add_denies(user, denies);
    }
    for (const auto& [name, value] : gateway_settings(plan, context)) {
        settings["env"][name] = value;  // Or those in the user's settings would win.
    }
    if (plan.repo) {
        const fs::path project =
            context.instructions.empty() ? context.workdir : context.instructions;
        add_denies(read_json(project / ".claude/settings.json", kMaxSettingsBytes), denies);
        add_denies(read_json(project / ".claude/settings.local.json", kMaxSettingsBytes), denies);
    }
    if (fs::exists(setup_in(context.folder))) {  // No hook sees the commands that a skill embeds.
        settings["disableSkillShellExecution"] = true;
    }
    if (plan.interactive) {
        settings["hooks"] = interactive_hooks();
        settings["disableAllHooks"] = false;
        settings["skipDangerousModePermissionPrompt"] = true;
    }
    write_file(context.folder / kSettingsFile, json_line(settings));
    return login_commands;
}

}  // namespace pastor::claude
