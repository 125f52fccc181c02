#include "agents/cursor/cursor.hpp"
#include "agents/sessions/event_session.hpp"
#include "agents/sessions/transcript.hpp"
#include "core/base/json.hpp"

namespace pastor {
namespace {

class CursorSession : public EventSession {
public:
    using EventSession::EventSession;

private:
    void on_event(const Json& event) override {
        const std::string type = text_at(event, "type");
        host_.end_start_up();
        if (type == "system") {
            model_ = event.value("model", model_);
            begin_conversation(text_at(event, "session_id"));
        } else if (type == "assistant") {
            for (const Json& block : member(member(event, "message"), "content")) {
                say(text_at(block, "text"));
            }
        } else if (type == "tool_call") {
            for (const auto& entry : member(event, "tool_call").items()) {
                if (entry.key().ends_with("ToolCall")) {
                    on_tool(entry.key(), entry.value(), text_at(event, "subtype") == "started");
                }
            }
        } else if (type == "result") {
            on_result(event);
        }
    }

    /// `kind` is such as "readToolCall".
    void on_tool(const std::string& kind, const Json& call, bool begins) {
        if (!begins) {
            const Json& result = member(call, "result");
            const Json& success = member(result, "success");
            return host_.show(render_result(
                success.is_null() ? json_line(result)
                                  : text_at(success, "stdout") + text_at(success, "stderr"),
                success.is_null()));
        }
        std::string tool = kind == "shellToolCall" ? "Bash" : replace_all(kind, "ToolCall", "");
        tool[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(tool[0])));
        const std::string subject = subject_of(member(call, "args"));
        host_.show(render_call(tool, subject));
        host_.audit({AuditRecord::Kind::tool, subject, context_.workdir, tool});
    }

    void on_result(const Json& result) {
        if (const Json& used = member(result, "usage"); used.is_object()) {
            host_.spend(model_,
                        {0, count_at(used, "inputTokens"), count_at(used, "outputTokens"),
                         count_at(used, "cacheReadTokens"), count_at(used, "cacheWriteTokens")});
        }
        if (member(result, "is_error") == false) {
            succeed();
        } else {
            fail(text_at(result, "result"));
        }
    }

    std::string model_;
};

}  // namespace

std::unique_ptr<Session> CursorAdapter::open(const Plan& plan, const RoundContext& context,
                                             SessionHost& host) const {
    return std::make_unique<CursorSession>(plan, context, host);
}

}  // namespace pastor
