#include "agents/gemini/background.hpp"
#include "agents/gemini/gemini.hpp"
#include "agents/gemini/tools.hpp"
#include "agents/sessions/event_session.hpp"
#include "agents/sessions/transcript.hpp"
#include "agents/sessions/usage_logs.hpp"
#include "core/base/json.hpp"

namespace pastor {
namespace {

constexpr std::array kOwnNotes{"update_topic",
                               "write_todos",
                               "complete_task",
                               "get_internal_docs",
                               "list_background_processes",
                               "read_background_output"};

constexpr const char* kDigits = "0123456789";

class GeminiSession : public EventSession {
public:
    using EventSession::EventSession;

    void count_usage() override {
        logs_.read(R"("tokens":{)", [this](const Json& message) {
            // A message is written again each time that it gains a tool call.
            if (const Json& used = member(message, "tokens");
                used.is_object() && counted_.insert(text_at(message, "id")).second) {
                const auto cached = count_at(used, "cached");
                host_.spend(text_at(message, "model"),
                            {0, count_at(used, "input") + count_at(used, "tool") - cached,
                             count_at(used, "output") + count_at(used, "thoughts"), cached, 0, 1});
            }
        });
    }

    void on_hook(const Json& hook, const HookReply& reply) override {
        if (text_at(hook, "hook_event_name") == "AfterAgent") {
            say(context_.redactor(std::exchange(prose_, "")));
        }
        EventSession::on_hook(hook, reply);
    }

private:
    BackgroundJobs running_jobs() override {
        std::erase_if(jobs_, [this](const BackgroundJob& job) {
            return !gemini::is_running(job.id, context_.folder);
        });
        return jobs_;
    }

    /// The result of a command that was started in the background names its process.
    void note_job(const Json& result) {
        const auto call = background_calls_.extract(text_at(result, "tool_id"));
        const std::string output = text_at(result, "output");
        const auto digits = output.find_first_of(kDigits, output.find("PID"));
        if (call && digits != std::string::npos) {
            jobs_.push_back(
                {output.substr(digits, output.find_first_not_of(kDigits, digits) - digits),
                 call.mapped()});
        }
    }

    /// Gemini runs a leading `/word` as a command, and sends along each file that an `@` names.
    std::string as_plain_text(std::string prompt) const override {
        if (contains(prompt, '@')) {
            prompt = replace_all(prompt, "\\@", "\\ @");
            return "Below, each backslash before an at sign is to be left out.\n" +
                   replace_all(prompt, "@", "\\@");
        }
        return trim(prompt).starts_with('/') ? "The task:\n" + prompt : prompt;
    }

    void on_event(const Json& event) override {
        const std::string type = text_at(event, "type");
        if (type == "message" && text_at(event, "role") == "assistant") {
            prose_ += text_at(event, "content");
            return;
        }
        say(context_.redactor(std::exchange(prose_, "")));
        if (type == "init") {
            session_ = text_at(event, "session_id");
        } else if (type == "message") {
            begin_conversation(session_);
        } else if (type == "tool_use") {
            require_hooks();
            if (const Json& input = member(event, "parameters");
                member(input, "is_background") == true) {
                background_calls_[text_at(event, "tool_id")] = text_at(input, "command");
            }
        } else if (type == "tool_result" &&
                   text_at(event, "output").find(kRefusedCall) == std::string::npos) {
            note_job(event);
            host_.show(
                render_result(text_at(event, "output"), text_at(event, "status") != "success"));
        } else if (type == "result") {
            if (text_at(event, "status") == "success") {
                succeed();
            } else {
                fail(text_at(member(event, "error"), "message") + std::exchange(status_, ""));
            }
        }
    }

    /// Its events say nothing of retries, nor of an error's HTTP status.
    void on_error_line(std::string_view line) override {
        if (line.starts_with("Attempt ") && line.find(" failed") != std::string_view::npos) {
            on_retry(line);
        } else if (trim(line).starts_with("status: ")) {
            status_ = fmt::format(" ({})", trim(line));
        }
    }

    std::optional<ToolCall> call_of(const Json& hook) const override {
        const std::string own = text_at(hook, "tool_name");
        const Json& input = member(hook, "tool_input");
        if (contains(kOwnNotes, own)) {
            return std::nullopt;
        }
        const auto* known = std::find_if(gemini::kTools.begin(), gemini::kTools.end(),
                                         [&](const auto& tool) { return own == tool.first; });
        ToolCall call{known != gemini::kTools.end() ? known->second : own, subject_of(input),
                      text_at(hook, "cwd")};
        if (call.tool == "Bash" && !text_at(input, "dir_path").empty()) {
            call.cwd /= text_at(input, "dir_path");
        } else if (call.reads() || call.writes()) {
            call.paths = {text_at(input, "file_path"), text_at(input, "dir_path")};
            for (const Json& pattern : member(input, "include")) {
                call.paths.push_back(pattern.is_string() ? pattern.get<std::string>() : "");
            }
            std::erase(call.paths, "");
        }
        return call;
    }

    UsageLogs logs_{context_.conversation};
    std::set<std::string> counted_;
    std::string session_;
    std::string prose_;
    std::string status_;
    /// The command of each, by the call's id.
    StringMap background_calls_;
    BackgroundJobs jobs_;
};

}  // namespace

std::unique_ptr<Session> GeminiAdapter::open(const Plan& plan, const RoundContext& context,
                                             SessionHost& host) const {
    return std::make_unique<GeminiSession>(plan, context, host);
}

}  // namespace pastor
