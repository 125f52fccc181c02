#include "agents/opencode/opencode.hpp"
#include "agents/sessions/event_session.hpp"
#include "agents/sessions/transcript.hpp"
#include "core/base/json.hpp"

namespace pastor {
namespace {

/// What rules call one of OpenCode's tools. Any other comes from an MCP server.
std::string name_in_rules(const std::string& tool) {
    for (const char* name :
         {"Bash", "Read", "Glob", "Grep", "Edit", "Write", "WebFetch", "WebSearch", "Skill"}) {
        if (lower(name) == tool) {
            return name;
        }
    }
    return tool == "task" ? "Agent" : "mcp__" + tool;
}

class OpenCodeSession : public EventSession {
public:
    using EventSession::EventSession;

    /// A step that has stopped is not the end while OpenCode compacts the conversation and goes on.
    event::Ended on_exit(int wait_status) override {
        if (wait_status == 0 && !last_reason_.empty()) {
            if (last_reason_ == "stop") {
                succeed();
            } else {
                fail(fmt::format("its last reply ended for the reason \"{}\"", last_reason_));
            }
        }
        return EventSession::on_exit(wait_status);
    }

    void on_tick() override {}

private:
    void on_event(const Json& event) override {
        const std::string type = text_at(event, "type");
        const Json& part = member(event, "part");
        begin_conversation(text_at(event, "sessionID"));
        if (type == "step_start") {
            require_hooks();
        } else if (type == "text") {
            say(text_at(part, "text"));
        } else if (type == "tool_use") {
            show_result(member(part, "state"));
        } else if (type == "step_finish") {
            last_reason_ = text_at(part, "reason");
        } else if (type == "usage") {
            spend(text_at(event, "model"), part);
        } else if (type == "retry") {
            on_retry(
                text_at(event, "message"),
                seconds_between(current_time(), Time(Time::duration(count_at(event, "next")))) +
                    Seconds(1));
        } else if (type == "error") {
            last_reason_.clear();
            const Json& error = member(event, "error");
            const auto status = count_at(member(error, "data"), "statusCode");
            fail(fmt::format("{}: {}{}", text_at(error, "name"),
                             text_at(member(error, "data"), "message"),
                             status > 0 ? fmt::format(" (status {})", status) : ""));
        }
    }

    void show_result(const Json& state) {
        const std::string error = text_at(state, "error");
        if (!error.starts_with(kRefusedCall)) {
            host_.show(
                render_result(error + text_at(state, "output"),
                              !error.empty() || count_at(member(state, "metadata"), "exit") > 0));
        }
    }

    void spend(const std::string& model, const Json& step) {
        const Json& used = member(step, "tokens");
        host_.spend(model, {step.value("cost", 0.0), count_at(used, "input"),
                            count_at(used, "output") + count_at(used, "reasoning"),
                            count_at(member(used, "cache"), "read"),
                            count_at(member(used, "cache"), "write"), 1});
    }

    std::optional<ToolCall> call_of(const Json& hook) const override {
        const std::string own = text_at(hook, "tool_name");
        const Json& input = member(hook, "tool_input");
        if (own == "todowrite" || own == "invalid") {
            return std::nullopt;
        }
        ToolCall call{name_in_rules(own), subject_of(input), text_at(hook, "cwd")};
        if (own == "apply_patch") {
            return edit_by_patch(text_at(input, "patchText"), call.cwd);
        }
        if (call.tool == "Bash" && !text_at(input, "workdir").empty()) {
            call.cwd /= text_at(input, "workdir");
        } else if (call.reads() || call.writes()) {
            call.paths = {text_at(input, "filePath"), text_at(input, "path")};
            std::erase(call.paths, "");
        }
        return call;
    }

    std::string last_reason_;
};

}  // namespace

std::unique_ptr<Session> OpenCodeAdapter::open(const Plan& plan, const RoundContext& context,
                                               SessionHost& host) const {
    return std::make_unique<OpenCodeSession>(plan, context, host);
}

}  // namespace pastor
