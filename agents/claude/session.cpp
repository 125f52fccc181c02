#include "agents/claude/session.hpp"

#include "agents/claude/background.hpp"
#include "agents/claude/ending.hpp"
#include "agents/claude/hooked_session.hpp"
#include "agents/claude/transcript.hpp"
#include "agents/sessions/attachments.hpp"
#include "agents/sessions/briefing.hpp"
#include "agents/sessions/endings.hpp"
#include "agents/sessions/transcript.hpp"
#include "core/base/json.hpp"
#include "core/base/lines.hpp"
#include "core/base/process.hpp"

namespace pastor::claude {
namespace {

constexpr std::size_t kMaxEventBytes = 64 << 20;
/// Claude starts a turn by itself when a background task ends. This is how long it may take to.
constexpr Seconds kWakeUp{10};

class ClaudeSession : public HookedSession {
public:
    using HookedSession::HookedSession;

    void begin() override {
        // Hooks over this pipe, unlike hooks in settings, cannot be switched off by a file.
        const auto hook =
            Json::array({{{"hookCallbackIds", {"keeper"}}, {"timeout", kHookTimeout}}});
        request({{"subtype", "initialize"},
                 {"hooks",
                  {{"UserPromptSubmit", hook},
                   {"PreToolUse", hook},
                   {"PostToolUse", hook},
                   {"PostToolUseFailure", hook}}}});
    }

    void on_output(std::string_view bytes) override {
        lines_.append(bytes);
        while (const auto line = lines_.next()) {
            if (line->starts_with('{')) {
                on_event(parse_json(*line));
            } else {
                host_.show(std::string(*line) + "\n");
            }
        }
    }

    void on_errors(std::string_view bytes) override { host_.show(bytes); }

    /// An interrupted turn still ends with a result, which carries its cost.
    bool interrupt() override {
        request({{"subtype", "interrupt"}});
        return true;
    }

    event::Ended on_exit(int wait_status) override {
        event::Ended ended = result_.value_or(
            event::Ended{Ending::failed, fmt::format("claude ended with {} before it gave a result",
                                                     describe_exit(wait_status))});
        ended.exit_code = exit_code_of(wait_status);
        return ended;
    }

    void on_waiting(bool waiting) override {
        hooks_.on_waiting(waiting);
        dismiss_if_done();
    }

    void count_usage() override { sync_login(); }

    void on_tick() override {
        sync_login();
        if (!background_.due(current_time()) || hooks_.holding()) {
            return;
        }
        if (const BackgroundJobs running = tasks_.running(); running.empty()) {
            background_.end();
            host_.dismiss();
        } else {
            wake(background_.check_in(running));
        }
    }

private:
    void send_prompt() {
        host_.end_start_up();
        std::string prompt = context_.read_prompt();
        host_.show(render_prompt(context_.redactor(prompt)));
        Strings texts{std::move(prompt), briefing_for(plan_, context_)};
        if (plan_.summary != SummaryPolicy::off) {
            texts.push_back(summary_request(plan_));
        }
        Json images = Json::array();
        for (const AttachedImage& image : attached_images(plan_, context_)) {
            images.push_back(
                {{"type", "image"},
                 {"source",
                  {{"type", "base64"},
                   {"media_type", image.media_type},
                   {"data", to_base64(read_file(image.file, kMaxAttachedBytes).value())}}}});
        }
        send_message(texts, std::move(images));
    }

    void send_message(const Strings& texts, Json content = Json::array()) {
        for (const std::string& text : texts) {
            content.push_back({{"type", "text"}, {"text", text}});
        }
        // Without `client_composed`, a prompt such as "/clear" would run as a command.
        send({{"type", "user"},
              {"client_composed", true},
              {"message", {{"role", "user"}, {"content", std::move(content)}}}});
    }

    void send(const Json& message) { host_.write(json_line(message)); }

    void request(const Json& body) {
        send({{"type", "control_request"}, {"request_id", body["subtype"]}, {"request", body}});
    }

    void respond(const std::string& id, const Json& body) {
        send({{"type", "control_response"},
              {"response", {{"subtype", "success"}, {"request_id", id}, {"response", body}}}});
    }

    void on_event(Json event) {
        const std::string type = text_at(event, "type");
        const std::string id = text_at(event, "request_id");
        if (type == "control_request") {
            return on_request(id, member(event, "request"));
        }
        // Before any of it is cut to length, which could leave half a secret.
        context_.redactor.apply_to(event);
        host_.show(render_event(event));
        usage_.on_event(event);
        if (type == "control_response" && !std::exchange(prompted_, true)) {
            send_prompt();
        } else if (type == "control_cancel_request") {
            host_.withdraw(requests_[id]);
            requests_.erase(id);
        } else if (type == "result") {
            result_ = ending_of(event, std::exchange(error_, {}), reset_);
            last_words_ = text_at(event, "result");
            idle_ = !tells_state_;
            dismiss_if_done();
        } else if (type == "assistant" && text_at(event, "parent_tool_use_id").empty()) {
            error_ = text_at(event, "error");
        } else if (type == "rate_limit_event") {
            const Json& limit = member(event, "rate_limit_info");
            const auto at = text_at(limit, "status") == "rejected"
                                ? count_at(limit, "resetsAt") % (1LL << 40U)
                                : 0;
            reset_ = at > 0 ? std::optional<Time>(Seconds(at)) : std::nullopt;
        } else if (text_at(member(member(event, "event"), "delta"), "stop_reason") == "tool_use") {
            host_.may_go_on();
        } else if (type == "system") {
            on_system_event(text_at(event, "subtype"), event);
        }
    }

    void on_system_event(const std::string& subtype, const Json& event) {
        if (subtype == "init") {
            on_turn_begun(event);
        } else if (subtype == "api_retry") {
            on_retry(event);
        } else if (subtype == "permission_denied") {
            permissions_.on_denied(event);
        } else if (subtype == "task_started") {
            tasks_.on_started(event, hooks_.holding());
        } else if (subtype == "background_tasks_changed") {
            tasks_.on_changed(event);
            if (tasks_.running().empty()) {
                background_.end_by(current_time() + kWakeUp);
            }
        } else if (subtype == "session_state_changed") {
            // A result is not the end while subagents work on; going idle after one is.
            tells_state_ = true;
            idle_ = text_at(event, "state") == "idle";
            dismiss_if_done();
        }
    }

    /// After a first 401 Claude refreshes its login, which may be all that is needed.
    void on_retry(const Json& retry) {
        const auto status = count_at(retry, "error_status");
        const Seconds delay(count_at(retry, "retry_delay_ms") / 1000);
        sync_login();
        if (status == 429) {
            host_.halt({Ending::limited,
                        "claude met a rate limit",
                        {},
                        delay > Seconds(0) ? std::optional(delay) : std::nullopt});
        } else if ((status == 529 || status == 503) &&
                   count_at(retry, "attempt") >= kMostOverloads) {
            host_.halt({Ending::limited, "claude's provider is overloaded"});
        } else if (status == 401 && count_at(retry, "attempt") > 1) {
            host_.halt({Ending::logged_out, "claude's login was refused"});
        }
    }

    void dismiss_if_done() {
        if (!result_ || !idle_ || hooks_.holding() || background_.active()) {
            return;
        }
        if (result_->how != Ending::finished && result_->how != Ending::question) {
            return host_.dismiss();
        }
        if (const BackgroundJobs running = tasks_.running();
            background_.begin(running, last_words_, current_time())) {
            host_.show(fmt::format("[waiting for {}]\n", list_jobs(running)));
        } else if (const auto reminder = background_.reminder(last_words_)) {
            wake(*reminder);
        } else {
            host_.dismiss();
        }
    }

    void wake(const std::string& text) {
        if (host_.may_go_on()) {
            idle_ = false;
            send_message({text});
        }
    }

    /// Variables can change Claude's mode and turn off its hooks, so both are verified.
    void on_turn_begun(const Json& init) {
        result_.reset();
        background_.end();
        const std::string actual = text_at(init, "permissionMode");
        if (const auto mode = required_mode();
            mode && actual != *mode && !(asks_the_keeper_ && actual == "default")) {
            return host_.abort(
                fmt::format("claude did not start in the {} mode that the task needs; "
                            "look for a CLAUDE_CODE_ variable that changes it",
                            *mode));
        }
        if (plan_.guarded && !hooks_work_) {
            return host_.abort(
                "claude does not run the keeper's checks, which the task's restrictions need; "
                "unset CLAUDE_CODE_SIMPLE, or upgrade claude");
        }
        // Left to refuse by itself, Claude would not edit a file such as .npmrc whatever the rules
        // allow. From here on it asks the keeper, which refuses the rest.
        if (actual == "dontAsk" && plan_.mode.value_or(Mode::read_only) != Mode::read_only &&
            !std::exchange(asks_the_keeper_, true)) {
            request({{"subtype", "set_permission_mode"}, {"mode", "default"}});
        }
        for (const Json& server : conversing_ ? Json::array() : member(init, "mcp_servers")) {
            if (text_at(server, "status") == "failed" &&
                !plan_.is_heads_tool(mcp_rule(text_at(server, "name")))) {
                host_.report(event::Warned{fmt::format("the MCP server {} could not start",
                                                       clip(text_at(server, "name"), 80))});
            }
        }
        if (!std::exchange(conversing_, true)) {
            host_.report(event::ConversationStarted{text_at(init, "session_id")});
        }
    }

    void on_request(const std::string& id, const Json& body) {
        const std::string subtype = text_at(body, "subtype");
        const Json& input = member(body, "input");
        if (subtype == "hook_callback") {
            hooks_work_ = true;
            hooks_.answer([this, id, input] { answer_hook(id, input); });
        } else if (subtype == "can_use_tool") {
            requests_[id] = permissions_.ask(body, [this, id, input](const Answer& answer) {
                respond(id, answer.allow ? Json{{"behavior", "allow"}, {"updatedInput", input}}
                                         : Json{{"behavior", "deny"},
                                                {"message", "Refused: " + answer.why}});
            });
        } else {
            send({{"type", "control_response"},
                  {"response",
                   {{"subtype", "error"}, {"request_id", id}, {"error", "unsupported"}}}});
        }
    }

    void answer_hook(const std::string& id, const Json& hook) {
        if (text_at(hook, "hook_event_name") == "PreToolUse") {
            tasks_.on_call(hook);
            if (text_at(hook, "tool_name") == "Bash") {
                background_.on_command(text_at(member(hook, "tool_input"), "command"));
            }
        }
        if (host_.may_go_on()) {  // Any answer leads to another request to the model.
            respond(id, answer_to(hook));
        }
    }

    /// When the usage limit that it has met is lifted.
    std::optional<Time> reset_;
    LineBuffer lines_{kMaxEventBytes};
    /// The keeper's id of each request to a person, by Claude's.
    StringMap requests_;

    BackgroundTasks tasks_;
    BackgroundWait background_{plan_.timeout};
    /// The kind of error that its latest message told of.
    std::string error_;
    std::string last_words_;
    std::optional<event::Ended> result_;
    bool prompted_ = false;
    bool idle_ = false;
    bool tells_state_ = false;
    bool hooks_work_ = false;
    bool conversing_ = false;
    bool asks_the_keeper_ = false;
};

}  // namespace

std::unique_ptr<Session> open_session(const Plan& plan, const RoundContext& context,
                                      SessionHost& host, Strings login_commands) {
    return std::make_unique<ClaudeSession>(plan, context, host, std::move(login_commands));
}

}  // namespace pastor::claude
