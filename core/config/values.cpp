#include "core/config/values.hpp"

#include <fmt/core.h>

#include <array>
#include <cctype>

#include "core/base/redact.hpp"

namespace pastor {
namespace {

bool made_of(std::string_view text, std::string_view punctuation) {
    return !text.empty() && std::all_of(text.begin(), text.end(), [&](unsigned char c) {
        return std::isalnum(c) != 0 || contains(punctuation, c);
    });
}

/// Whether the bracket that opens `text` closes at its very end, and no sooner.
bool is_one_group(std::string_view text) {
    int depth = 0;
    for (std::size_t at = 0; at < text.size(); ++at) {
        depth += (text[at] == '(' ? 1 : 0) - (text[at] == ')' ? 1 : 0);
        if (depth == 0) {
            return at + 1 == text.size();
        }
    }
    return false;
}

}  // namespace

bool is_name(std::string_view text, bool allow_capitals) {
    return text.size() <= 64 && made_of(text, "_.-") && made_of(text.substr(0, 1), "") &&
           (allow_capitals || lower(text) == text);
}

bool is_variable_name(std::string_view text) {
    return made_of(text, "_") && std::isdigit(static_cast<unsigned char>(text[0])) == 0;
}

bool looks_secret(std::string_view name, std::string_view value) {
    constexpr std::array kLastWords{"token", "secret", "password", "passwd", "key", "apikey"};
    if (has_token_shape(value)) {
        return true;
    }
    const bool is_path = value.starts_with('/') || value.starts_with("~/");
    return !value.empty() && !is_path &&
           contains(kLastWords, lower(name.substr(name.rfind('_') + 1)));
}

bool may_hold_secret(std::string_view name, std::string_view value) {
    constexpr std::array kWords{"key", "keys", "pass", "pat", "creds", "cookie", "dsn"};
    constexpr std::array kEndings{
        "token",       "secret", "secrets",   "password",  "passwd",     "passphrase", "credential",
        "credentials", "apikey", "accesskey", "secretkey", "privatekey", "authkey"};
    // Without the first, git refuses to run; without the second, nothing reaches the network.
    if (name.starts_with("GIT_CONFIG_KEY_") || lower(name).ends_with("_proxy")) {
        return false;
    }
    const Strings words = split(lower(name), '_');
    return name == "MYSQL_PWD" || name == "SSH_AUTH_SOCK" || lower(name).ends_with("_auth") ||
           has_token_shape(value) || has_url_password(value) ||
           std::any_of(words.begin(), words.end(), [&](const std::string& word) {
               return contains(kWords, word) ||
                      std::any_of(kEndings.begin(), kEndings.end(),
                                  [&](const char* ending) { return word.ends_with(ending); });
           });
}

bool is_web_address(std::string_view text) {
    return (text.starts_with("https://") || text.starts_with("http://")) && !contains(text, '@');
}

std::string web_root_of(std::string_view api_url) {
    const std::string root(
        api_url.substr(0, std::min(api_url.rfind("/api/v"), api_url.find_last_not_of('/') + 1)));
    return root.size() + 1 >= api_url.size() ? replace_all(root, "://api.", "://") : root;
}

const std::vector<std::string>& known_tools() {
    static const Strings known = split(
        "Bash Read Edit Write Glob Grep NotebookEdit WebFetch WebSearch Agent Task Skill Monitor "
        "Workflow TodoWrite EnterWorktree ExitWorktree CronCreate CronDelete CronList "
        "EnterPlanMode ExitPlanMode AskUserQuestion TaskCreate TaskGet TaskList TaskUpdate "
        "TaskStop "
        "TaskOutput ToolSearch SendMessage ScheduleWakeup MultiEdit NotebookRead TodoRead "
        "BashOutput KillShell PowerShell LS LSP REPL",
        ' ');
    return known;
}

std::optional<UnknownTool> unknown_tool(std::string_view pattern) {
    const Strings& known = known_tools();
    const std::string_view tool = pattern.substr(0, pattern.find('('));
    const auto is_it = [name = lower(tool)](const std::string& one) { return lower(one) == name; };
    if (std::any_of(known.begin(), known.end(), is_it) || lower(tool).starts_with("mcp__") ||
        contains(tool, '*')) {
        return std::nullopt;
    }
    return UnknownTool{fmt::format("no tool called {} is known, so the rule may do nothing", tool),
                       suggest(tool, known)};
}

std::optional<std::string> pattern_doubt(std::string_view pattern) {
    const auto unknown = unknown_tool(pattern);
    return unknown ? std::optional(unknown->cause + "; " + unknown->fix) : std::nullopt;
}

std::optional<std::string> pattern_flaw(std::string_view pattern) {
    const std::size_t bracket = std::min(pattern.find('('), pattern.size());
    const std::string_view tool = pattern.substr(0, bracket);
    const std::string_view detail = pattern.substr(bracket);
    if (pattern.size() > 1000) {
        return "is longer than 1,000 bytes";
    }
    if (printable_line(pattern) != pattern) {
        return "holds a control character";
    }
    if (!made_of(tool, "_-*.") || tool.starts_with('-')) {
        return "does not begin with one tool's name";
    }
    if (!detail.empty() && (!is_one_group(detail) || trim(detail.substr(1)) == ")")) {
        return "needs one pair of brackets after the tool's name, with something between them";
    }
    if (!tool.starts_with("mcp__") && std::islower(static_cast<unsigned char>(tool[0])) != 0) {
        return "names no tool: a tool's name begins with a capital";
    }
    return std::nullopt;
}

bool is_ssh_target(std::string_view text) {
    const std::string_view host = text.substr(text.rfind('@') + 1);
    const bool has_port =
        !text.starts_with("ssh://") && std::count(host.begin(), host.end(), ':') == 1;
    return !text.empty() && !text.starts_with('-') && !contains(text, ' ') && !has_port &&
           printable_line(text) == text;
}

}  // namespace pastor
