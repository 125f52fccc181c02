#include "agents/cursor/cursor.hpp"

#include "agents/enforcement/modes.hpp"
#include "agents/sessions/fitting.hpp"
#include "agents/sessions/home.hpp"
#include "core/base/json.hpp"

namespace pastor {
namespace {

/// The rule in the words of Cursor's `permissions`; nothing if they cannot say it.
std::optional<std::string> token_for(const Rule& rule) {
    const std::string_view tool = tool_of(rule.pattern);
    std::string detail(detail_of(rule.pattern));
    if (tool == "Read" || tool == "Edit" || tool == "Write" || tool == "NotebookEdit") {
        detail.erase(0, detail.starts_with("./") ? 2 : detail.starts_with('/') ? 1 : 0);
        return fmt::format("{}({})", tool == "Read" ? "Read" : "Write",
                           detail.empty() ? "**" : detail);
    }
    if (tool == "WebFetch") {
        return fmt::format("WebFetch({})",
                           detail.empty() ? "*" : replace_all(detail, "domain:", ""));
    }
    if (names_every_command(rule.pattern)) {
        return "Shell(*)";
    }
    const auto prefixes = denied_prefixes({{}, {rule}});
    if (prefixes.empty()) {
        return std::nullopt;
    }
    const Strings rest(prefixes[0].begin() + 1, prefixes[0].end());
    return rest.empty() ? fmt::format("Shell({})", prefixes[0][0])
                        : fmt::format("Shell({}:{}*)", prefixes[0][0], join(rest, " "));
}

Json tokens_for(const Rules& rules) {
    Json tokens = Json::array();
    for (const Rule& rule : rules) {
        if (const auto token = token_for(rule); token && !contains(tokens, *token)) {
            tokens.push_back(*token);
        }
    }
    return tokens;
}

}  // namespace

CursorAdapter::CursorAdapter()
    : Adapter({.converses = true,
               .resumes = true,
               .login_command = "cursor-agent login",
               .subagent_folders = {".cursor/agents"}}) {}

void CursorAdapter::vet(const Setup& setup) const {
    vet_flags(setup, {"--model"});
    vet_rules(setup, [](const Rule& rule, Decision decision) -> std::optional<std::string> {
        if (tool_of(rule.pattern) == "Bash" && !names_every_command(rule.pattern)) {
            return std::nullopt;  // The guard holds it.
        }
        if (decision == Decision::ask) {
            return "it cannot ask before it uses a tool";
        }
        return token_for(rule) ? std::nullopt
                               : std::optional("its permissions have no word for that tool");
    });
    if (setup.oversight.asks_about_all()) {
        throw Error("agent_tools_unsupported",
                    "agent {} cannot be held to approvals = \"all\" (from {}): it cannot ask "
                    "before it uses a tool",
                    setup.agent, setup.origin_of("approvals").text);
    }
}

void CursorAdapter::plan(const Setup& setup, const std::optional<std::string>& conversation,
                         Plan& plan) const {
    // Its own sandbox needs mounts and namespaces, which Landlock and pastor's sandbox forbid.
    const bool own_sandbox = !setup.mode && !setup.containment.enclosed();
    Strings fixed =
        setup.interactive ? Strings{} : Strings{"--print", "--output-format", "stream-json"};
    fixed.insert(fixed.end(), {"--trust", "--sandbox", own_sandbox ? "enabled" : "disabled"});
    if (setup.mode == Mode::read_only) {
        fixed.insert(fixed.end(), {"--mode", "ask"});
    } else if (setup.mode == Mode::full) {
        fixed.emplace_back("--force");
    }
    plan.continues = is_conversation_id(conversation);
    if (plan.continues) {
        fixed.insert(fixed.end(), {"--resume", conversation.value()});
    }
    plan.argv = command_line(setup, "cursor-agent", fixed);
}

std::vector<Enforcement> CursorAdapter::enforcement(const Setup& setup,
                                                    const std::optional<Walls>& walls) const {
    auto held = walled_enforcement(setup, walls,
                                   setup.mode == Mode::read_only ? "Cursor's ask mode" : "", false);
    held.push_back(
        {"what is allowed, and denied tools", "Cursor's permissions",
         "they have never been tried with the real Cursor, and it edits the repo unasked"});
    held.push_back(
        {"the repo's permissions, sandbox and hooks", "refusing a repo that has them", {}});
    return held;
}

bool CursorAdapter::is_login(std::string_view name, const StringMap& /*environment*/) const {
    return name.starts_with("CURSOR_");
}

AgentNeeds CursorAdapter::prepare(const Plan& plan, const RoundContext& context) const {
    for (const fs::path& folder : project_folders(context)) {
        for (const char* name : {"cli.json", "sandbox.json", "hooks.json"}) {
            if (fs::exists(folder / ".cursor" / name)) {
                refuse_repo_file(plan, folder / ".cursor" / name, "would outrank the task's rules");
            }
        }
    }
    AgentNeeds needs = fresh_home(context);
    needs.environment = {{"CURSOR_CONFIG_DIR", context.home}, {"CURSOR_DATA_DIR", context.home}};
    needs.hosts = hosts_of("", {"*.cursor.sh", "*.cursorapi.com"});
    fs::create_directory_symlink(context.conversation, context.home / "chats");
    Rules allow = plan.lists.allow;
    allow.push_back({"Bash(pastor:*)", ""});
    write_file(
        context.home / "cli-config.json",
        json_line({{"version", 1},
                   {"editor", {{"vimMode", false}}},
                   {"permissions",
                    {{"allow", tokens_for(allow)}, {"deny", tokens_for(plan.lists.deny)}}}}));
    // Its program is a script that needs the files beside it.
    const fs::path program = fs::canonical(context.program);
    needs.mounts.push_back({program.parent_path(), program.parent_path()});
    if (const fs::path login =
            users_place(context.environment, "XDG_CONFIG_HOME", ".config") / "cursor/auth.json";
        fs::exists(login)) {
        needs.mounts.push_back(
            {fs::canonical(login), fs::path(kBoxHome) / ".config/cursor/auth.json", true});
    }
    return needs;
}

}  // namespace pastor
