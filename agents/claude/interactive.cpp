#include "agents/claude/hooked_session.hpp"
#include "agents/claude/session.hpp"
#include "agents/sessions/endings.hpp"
#include "agents/sessions/transcript.hpp"
#include "agents/sessions/usage_logs.hpp"
#include "core/base/json.hpp"

namespace pastor::claude {
namespace {

constexpr std::size_t kMostConversations = 100;

/// Claude's own interface. All that the keeper learns of it comes from its hooks and its logs.
class InteractiveSession : public HookedSession {
public:
    using HookedSession::HookedSession;

    void begin() override { host_.type(context_.read_prompt()); }
    void on_input(const order::Input& input) override { host_.type(input.text); }
    void on_output(std::string_view /*bytes*/) override {}
    event::Ended on_exit(int wait_status) override { return left_with("claude", wait_status); }

    void on_hook(const Json& hook, const HookReply& reply) override {
        hooks_.answer([this, hook, reply] { answer(hook, reply); });
    }

    void on_tick() override {
        count_usage();
        host_.may_go_on();
    }

    void count_usage() override {
        sync_login();
        for (auto& [id, logs] : logs_) {
            logs.read(R"("usage":{)", [this](Json record) {
                record["parent_tool_use_id"] = member(record, "agentId");
                usage_.on_event(record);
            });
        }
    }

private:
    struct Call {
        Json input;
        /// The request to a person, if there is one.
        std::string request;
    };

    void answer(const Json& hook, const HookReply& reply) {
        const std::string event = text_at(hook, "hook_event_name");
        count_usage();
        if (!host_.may_go_on()) {
            return;
        }
        if (event == "SessionStart") {
            follow_logs(hook);
        } else if (event == "Stop" || event == "StopFailure" || event == "Notification") {
            end_turn(hook);
        } else if (event == "PermissionRequest") {
            return ask(hook, reply);
        } else {
            return reply(during_turn(event, hook));
        }
        reply(Json::object());
    }

    /// A sandbox's word on a path counts for nothing outside it.
    void follow_logs(const Json& hook) {
        const fs::path log = text_at(hook, "transcript_path");
        if (logs_.size() >= kMostConversations) {
            throw Error("too_large", "a round may have {} conversations", kMostConversations);
        }
        if (plan_.containment.enclosed()) {
            logs_.try_emplace("", context_.conversation);
        } else {
            logs_.try_emplace(log, log.parent_path() / log.stem(), log);
        }
    }

    void end_turn(const Json& hook) {
        host_.show(render_prose(text_at(hook, "last_assistant_message")));
        host_.set_idle(true);
    }

    Json during_turn(const std::string& event, const Json& hook) {
        const std::string id = text_at(hook, "tool_use_id");
        if (event == "UserPromptSubmit") {
            forget_calls();
            host_.show(render_prompt(text_at(hook, "prompt")));
            host_.report(event::ConversationStarted{text_at(hook, "session_id")});
        } else if (event == "PreToolUse") {
            calls_[id] = {member(hook, "tool_input"), ""};
            host_.show(render_call(text_at(hook, "tool_name"),
                                   context_.redactor(subject_of(member(hook, "tool_input")))));
        } else {
            host_.withdraw(calls_[id].request);  // It was answered in Claude's own dialog.
            calls_.erase(id);
        }
        host_.set_idle(false);
        Json output = answer_to(hook);
        if (const auto mode = required_mode();
            event == "PreToolUse" && mode && text_at(hook, "permission_mode") != *mode) {
            output["hookSpecificOutput"].update(
                {{"permissionDecision", "deny"},
                 {"permissionDecisionReason",
                  "pastor allows this task's tools only in the permission mode that it began in"}});
        }
        return output;
    }

    void forget_calls() {
        for (const auto& [id, call] : std::exchange(calls_, {})) {
            host_.withdraw(call.request);
        }
    }

    /// This hook does not say which call it is about.
    void ask(const Json& hook, const HookReply& reply) {
        const Json& input = member(hook, "tool_input");
        const auto call = std::find_if(calls_.begin(), calls_.end(), [&](const auto& entry) {
            return entry.second.input == input && entry.second.request.empty();
        });
        const std::string id = call != calls_.end() ? call->first : "";
        const std::string request = permissions_.ask(
            {{"tool_name", member(hook, "tool_name")}, {"input", input}, {"tool_use_id", id}},
            [reply](const Answer& answer) {
                const Json decision = answer.allow ? Json{{"behavior", "allow"}}
                                                   : Json{{"behavior", "deny"},
                                                          {"message", "Refused: " + answer.why}};
                reply({{"hookSpecificOutput",
                        {{"hookEventName", "PermissionRequest"}, {"decision", decision}}}});
            });
        calls_[id].request = request;
    }

    std::map<std::string, UsageLogs> logs_;
    /// By Claude's id.
    std::map<std::string, Call> calls_;
};

}  // namespace

std::unique_ptr<Session> open_interactive_session(const Plan& plan, const RoundContext& context,
                                                  SessionHost& host, Strings login_commands) {
    return std::make_unique<InteractiveSession>(plan, context, host, std::move(login_commands));
}

}  // namespace pastor::claude
