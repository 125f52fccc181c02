#include "agents/codex/codex.hpp"
#include "agents/sessions/event_session.hpp"
#include "agents/sessions/transcript.hpp"
#include "agents/sessions/usage_logs.hpp"
#include "core/base/json.hpp"
#include "core/config/values.hpp"

namespace pastor {
namespace {

/// Any command can send a hook.
constexpr std::size_t kMostCodexJobs = 1000;

/// Codex applies a patch by itself when it comes as such a command, and starts no program for it.
bool is_only_a_patch(const std::string& command) {
    const Strings lines = split(trim(command), '\n');
    return lines.size() > 2 && lines[0] == fmt::format("apply_patch <<'{}'", lines.back()) &&
           is_variable_name(lines.back()) &&
           std::count(lines.begin(), lines.end(), lines.back()) == 1;
}

class CodexSession : public EventSession {
public:
    using EventSession::EventSession;

    void count_usage() override {
        logs_.read(R"("type":"token_usage_record")", [this](const Json& record) {
            const Json& payload = member(record, "payload");
            const Json& used = member(payload, "usage");
            const auto read = count_at(used, "cached_input_tokens");
            const auto written = count_at(used, "cache_write_input_tokens");
            host_.spend(text_at(payload, "model"),
                        {0, count_at(used, "input_tokens") - read - written,
                         count_at(used, "output_tokens"), read, written, 1});
        });
    }

    void on_hook(const Json& hook, const HookReply& reply) override {
        // Only a subagent's hooks have this, and its events are not printed.
        if (const std::string subagent = text_at(hook, "agent_id"); !subagent.empty()) {
            if (text_at(hook, "hook_event_name") == "SubagentStop") {
                jobs_.erase(subagent);
            } else {
                note_job({subagent, "a subagent", true});
            }
        }
        EventSession::on_hook(hook, reply);
    }

private:
    void note_job(const BackgroundJob& job) {
        if (jobs_.size() < kMostCodexJobs) {
            jobs_.emplace(job.id, job);
        }
    }

    BackgroundJobs running_jobs() override {
        BackgroundJobs running;
        for (const auto& [id, job] : jobs_) {
            running.push_back(job);
        }
        return running;
    }

    void on_event(const Json& event) override {
        const std::string type = text_at(event, "type");
        if (type == "thread.started") {
            thread_ = text_at(event, "thread_id");
        } else if (type == "item.started") {
            require_hooks();
            // Any command goes on in the background once it has run for some seconds.
            if (const Json& item = member(event, "item");
                text_at(item, "type") == "command_execution") {
                note_job({text_at(item, "id"), text_at(item, "command")});
            }
        } else if (type == "item.completed") {
            jobs_.erase(text_at(member(event, "item"), "id"));
            on_item(member(event, "item"));
        } else if (type == "turn.completed") {
            require_hooks();
            succeed();
        } else if (type == "turn.failed") {
            fail(text_at(member(event, "error"), "message"));
        } else if (type == "error") {
            on_retry(text_at(event, "message"));
        } else if (type == "turn.started") {
            host_.end_start_up();
            begin_conversation(thread_);
        }
    }

    void on_item(const Json& item) {
        const std::string type = text_at(item, "type");
        if (type == "agent_message") {
            say(text_at(item, "text"));
        } else if (type == "command_execution" || type == "file_change") {
            host_.show(render_result(text_at(item, "aggregated_output"),
                                     text_at(item, "status") != "completed"));
        } else if (type == "web_search") {
            host_.show(render_call("WebSearch", text_at(item, "query")));
            host_.audit({AuditRecord::Kind::tool, text_at(item, "query"), "", "WebSearch"});
        }
    }

    std::optional<ToolCall> call_of(const Json& hook) const override {
        const std::string tool = text_at(hook, "tool_name");
        const Json& input = member(hook, "tool_input");
        const fs::path cwd = text_at(hook, "cwd");
        const std::string subject = subject_of(input);
        if (tool == "apply_patch" || (tool == "Bash" && is_only_a_patch(subject))) {
            return edit_by_patch(subject, cwd);
        }
        if (tool == "view_image") {
            return ToolCall{"Read", text_at(input, "path"), cwd, {text_at(input, "path")}};
        }
        if (tool.ends_with("spawn_agent")) {
            return ToolCall{"Agent", text_at(input, "task_name"), cwd};
        }
        return tool == "Bash" || tool.starts_with("mcp__")
                   ? std::optional(ToolCall{tool, subject, cwd})
                   : std::nullopt;
    }

    UsageLogs logs_{context_.conversation};
    std::string thread_;
    std::map<std::string, BackgroundJob> jobs_;
};

}  // namespace

std::unique_ptr<Session> CodexAdapter::open(const Plan& plan, const RoundContext& context,
                                            SessionHost& host) const {
    return std::make_unique<CodexSession>(plan, context, host);
}

}  // namespace pastor
