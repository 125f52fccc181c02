#include "profiles/claude/session.hpp"

#include "core/base/json.hpp"
#include "core/base/lines.hpp"
#include "core/base/process.hpp"
#include "profiles/claude/hooks.hpp"
#include "profiles/claude/transcript.hpp"

namespace pastor::claude {
namespace {

constexpr std::size_t kMaxEventBytes = 64 << 20;
/// A person must be able to read all of what they approve.
constexpr std::size_t kMaxAskedChars = 16'000;

constexpr const char* kSummaryRequest =
    "When you have finished, hand in a short summary by running, as a command of its own: pastor "
    "task done --current --summary '…'\nBegin the summary with the outcome (done, partial, blocked "
    "or nothing to do), then say what you did and what is left, in under 2,000 characters.";

Usage usage_of(const Json& result) {
    Usage usage;
    read_field(result, "total_cost_usd", usage.cost_usd);
    for (const Json& model : member(result, "modelUsage")) {
        usage.input_tokens += model.value("inputTokens", std::int64_t{0});
        usage.output_tokens += model.value("outputTokens", std::int64_t{0});
        usage.cache_read_tokens += model.value("cacheReadInputTokens", std::int64_t{0});
        usage.cache_write_tokens += model.value("cacheCreationInputTokens", std::int64_t{0});
    }
    return usage;
}

event::Ended ending_of(const Json& result) {
    const std::string text(trim(text_at(result, "result")));
    // Not by `subtype`, which says "success" for an API failure too.
    if (member(result, "is_error") == false) {
        return {text.ends_with('?') ? Ending::question : Ending::finished,
                clip(last_lines(text, 1), 1000)};
    }
    std::string reason = text.empty() ? text_at(result, "subtype") : text;
    for (const Json& error : member(result, "errors")) {
        reason += error.is_string() ? ": " + error.get<std::string>() : "";
    }
    return {Ending::failed, "claude failed: " + clip(reason, 1000)};
}

class ClaudeSession : public Session {
public:
    ClaudeSession(const Plan& plan, const Site& site, SessionHost& host)
        : plan_(plan), site_(site), host_(host) {}

    void begin() override {
        // Hooks over this pipe, unlike hooks in settings, cannot be switched off by a file.
        const auto hook = Json::array({{{"hookCallbackIds", {"keeper"}}}});
        request({{"subtype", "initialize"},
                 {"hooks", {{"UserPromptSubmit", hook}, {"PreToolUse", hook}}}});
        std::string prompt = read_file(site_.folder / "prompt", kMaxPromptBytes).value();
        host_.show(render_prompt(prompt));
        Json content = Json::array({{{"type", "text"}, {"text", std::move(prompt)}}});
        if (plan_.summary != SummaryPolicy::off) {
            content.push_back({{"type", "text"}, {"text", kSummaryRequest}});
        }
        // Without `client_composed`, a prompt such as "/clear" would run as a command.
        send({{"type", "user"},
              {"client_composed", true},
              {"message", {{"role", "user"}, {"content", std::move(content)}}}});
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

    void on_answer(const order::Answer& answer) override {
        const auto asked = asked_.extract(answer.request);
        if (asked.empty()) {
            return;
        }
        if (answer.allow) {
            respond(answer.request, {{"behavior", "allow"}, {"updatedInput", asked.mapped()}});
        } else {
            refuse(answer.request, "The user refused this. " + answer.reason);
        }
        host_.show(answer.allow ? "  [approved]\n" : "  [refused]\n");
        host_.report(event::Settled{answer.request});
    }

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

private:
    bool checks_tools() const { return plan_.mode && plan_.mode != Mode::full; }

    void send(const Json& message) { host_.write(json_line(message)); }

    void request(const Json& body) {
        send({{"type", "control_request"}, {"request_id", body["subtype"]}, {"request", body}});
    }

    void respond(const std::string& id, const Json& body) {
        send({{"type", "control_response"},
              {"response", {{"subtype", "success"}, {"request_id", id}, {"response", body}}}});
    }

    void refuse(const std::string& id, const std::string& message) {
        respond(id, {{"behavior", "deny"}, {"message", message}});
    }

    void on_event(const Json& event) {
        host_.show(render_event(event));
        const std::string type = text_at(event, "type");
        const std::string subtype = text_at(event, "subtype");
        const std::string id = text_at(event, "request_id");
        if (type == "control_request") {
            on_request(id, member(event, "request"));
        } else if (type == "control_cancel_request" && asked_.erase(id) > 0) {
            host_.report(event::Settled{id});
        } else if (type == "result") {
            result_ = ending_of(event);
            if (const Usage usage = usage_of(event); usage.input_tokens + usage.output_tokens > 0) {
                host_.report(event::Spent{usage});
            }
            if (!tells_state_) {
                host_.dismiss();
            }
        } else if (type == "system" && subtype == "init") {
            on_turn_begun(event);
        } else if (type == "system" && subtype == "session_state_changed") {
            // A result is not the end while subagents work on; going idle after one is.
            tells_state_ = true;
            if (result_ && text_at(event, "state") == "idle") {
                host_.dismiss();
            }
        }
    }

    /// Variables can change Claude's mode and turn off its hooks, so both are verified.
    void on_turn_begun(const Json& init) {
        result_.reset();
        if (plan_.mode && text_at(init, "permissionMode") != "dontAsk") {
            return host_.abort(
                "claude did not start in the dontAsk mode that the profile needs; "
                "look for a CLAUDE_CODE_ variable that changes it");
        }
        if (checks_tools() && !hooks_work_) {
            return host_.abort(
                "claude does not run the keeper's checks, which the profile needs; "
                "unset CLAUDE_CODE_SIMPLE, or upgrade claude");
        }
        if (!std::exchange(conversing_, true)) {
            host_.report(event::Conversing{text_at(init, "session_id")});
        }
    }

    void on_request(const std::string& id, const Json& body) {
        const std::string subtype = text_at(body, "subtype");
        const Json& input = member(body, "input");
        if (subtype == "hook_callback") {
            hooks_work_ = true;
            respond(id, hooks_.answer(input));
        } else if (subtype == "can_use_tool") {
            ask(id, text_at(body, "tool_name"), input);
        } else {
            send({{"type", "control_response"},
                  {"response",
                   {{"subtype", "error"}, {"request_id", id}, {"error", "unsupported"}}}});
        }
    }

    void ask(const std::string& id, const std::string& tool, const Json& input) {
        const std::string subject = subject_of(input);
        if (plan_.mode) {
            refuse(id, "The task's profile does not allow this.");
        } else if (first_chars(subject, kMaxAskedChars) != subject) {
            refuse(id, "This is too long for a person to approve. Use smaller steps.");
        } else {
            asked_[id] = input;
            host_.show("  [waiting for approval]\n");
            host_.report(event::Asked{id, tool, subject + particulars_of(input, kMaxAskedChars)});
        }
    }

    const Plan& plan_;
    const Site& site_;
    SessionHost& host_;
    Hooks hooks_{plan_, site_};
    LineBuffer lines_{kMaxEventBytes};
    /// The input of each tool call that waits for a person, by request id.
    std::map<std::string, Json> asked_;
    std::optional<event::Ended> result_;
    bool tells_state_ = false;
    bool hooks_work_ = false;
    bool conversing_ = false;
};

}  // namespace

std::unique_ptr<Session> open_session(const Plan& plan, const Site& site, SessionHost& host) {
    return std::make_unique<ClaudeSession>(plan, site, host);
}

}  // namespace pastor::claude
