#include "profiles/claude/settings.hpp"

#include "core/base/json.hpp"
#include "core/base/process.hpp"

namespace pastor::claude {
namespace {

constexpr std::size_t kMaxSettingsBytes = 1 << 20;
constexpr std::array kLoginKeys{"apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "model"};

/// Claude ignores a file that does not parse, and so does this.
Json read_settings(const fs::path& file) {
    try {
        return parse_json(read_file(file, kMaxSettingsBytes).value_or("{}"));
    } catch (const Error&) {
        return {};
    }
}

void add_denies(const Json& settings, Json& denies) {
    for (const Json& rule : member(member(settings, "permissions"), "deny")) {
        if (rule.is_string()) {
            denies.push_back(rule);
        }
    }
}

}  // namespace

void write_settings(const Plan& plan, const Site& site) {
    Json settings{{"permissions", {{"deny", Json::array()}}}};
    Json& denies = settings["permissions"]["deny"];
    if (plan.mode) {
        fs::path home = variable(site.environment, "CLAUDE_CONFIG_DIR");
        home = home.empty() ? fs::path(variable(site.environment, "HOME")) / ".claude" : home;
        const Json user = read_settings(home / "settings.json");
        for (const char* key : kLoginKeys) {
            if (member(user, key).is_string()) {
                settings[key] = user[key];
            }
        }
        for (const auto& entry : member(user, "env").items()) {
            if (!plan.env.contains(entry.key())) {
                settings["env"][entry.key()] = entry.value();
            }
        }
        add_denies(user, denies);
    }
    if (plan.repo) {
        add_denies(read_settings(site.workdir / ".claude/settings.json"), denies);
        add_denies(read_settings(site.workdir / ".claude/settings.local.json"), denies);
    }
    write_file(site.folder / kSettingsFile, json_line(settings));
}

}  // namespace pastor::claude
