#include "agents/claude/hooked_session.hpp"

#include "agents/claude/settings.hpp"
#include "agents/sessions/briefing.hpp"
#include "core/base/json.hpp"

namespace pastor::claude {
namespace {

constexpr std::size_t kMostToldRefusals = 10;

}  // namespace

HookedSession::HookedSession(const Plan& plan, const RoundContext& context, SessionHost& host,
                             Strings login_commands)
    : plan_(plan), context_(context), host_(host), login_commands_(std::move(login_commands)) {
    if (plan.containment.enclosed() && fs::exists(context.home / kCredentialsFile)) {
        login_.emplace(users_folder(context.environment) / kCredentialsFile,
                       context.home / kCredentialsFile);
    }
}

void HookedSession::sync_login() {
    if (login_) {
        login_->sync();
    }
}

StartPurpose HookedSession::purpose_of(const Strings& argv) const {
    if (argv.size() == 3 && argv[1] == "-c" && contains(login_commands_, argv[2])) {
        return StartPurpose::login;
    }
    // A command's shell ends by noting its folder, and in read-only mode begins with `confine`.
    const auto holds = [&](const std::string& mark) {
        return !argv.empty() && argv.back().find(mark) != std::string::npos;
    };
    return holds("pwd -P") || holds(fmt::format("{}/{}", plan_.launch, kConfineProgram))
               ? StartPurpose::command
               : StartPurpose::housekeeping;
}

bool HookedSession::is_probe(const Strings& argv) const {
    return argv.size() == 2 && argv[1] == "-f" && argv[0].find("/rm-guard/") != std::string::npos;
}

/// The command's own stderr may lead nowhere, so Claude is told with its next hook too.
void HookedSession::on_refusal(const std::string& told) {
    if (refusals_.size() < kMostToldRefusals) {
        refusals_.push_back(told);
    }
}

std::optional<std::string> HookedSession::required_mode() const {
    if (!plan_.mode && plan_.oversight.approvals.empty()) {
        return std::nullopt;
    }
    return plan_.mode && !plan_.oversight.may_ask(plan_.mode) ? "dontAsk" : "default";
}

/// Among untrusted files Claude finds none by itself.
std::string HookedSession::first_instructions() {
    return instructions_.above() +
           (plan_.has_untrusted_files()
                ? instructions_.here("CLAUDE.md") + instructions_.here("AGENTS.md")
                : instructions_.here("CLAUDE.local.md"));
}

Json HookedSession::answer_to(const Json& hook) {
    const std::string event = text_at(hook, "hook_event_name");
    sync_login();
    Json output{{"hookEventName", event}};
    Strings additions = std::exchange(refusals_, {});
    if (event == "PreToolUse") {
        permissions_.before(hook, output);
        additions.push_back(text_at(output, "additionalContext"));
        additions.push_back(
            plan_.repo ? instructions_.for_file(text_at(member(hook, "tool_input"), "file_path"))
                       : "");
    } else if (event == "UserPromptSubmit") {
        additions.push_back(plan_.repo ? first_instructions() : "");
        if (plan_.interactive && !std::exchange(briefed_, true)) {
            additions.push_back(briefing_for(plan_, context_));
        }
    } else {
        permissions_.after(text_at(hook, "tool_use_id"));
    }
    std::erase(additions, "");
    if (!additions.empty()) {
        output["additionalContext"] = join(additions, "\n");
    }
    return {{"hookSpecificOutput", output}};
}

}  // namespace pastor::claude
