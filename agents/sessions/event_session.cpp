#include "agents/sessions/event_session.hpp"

#include "agents/sessions/briefing.hpp"
#include "agents/sessions/endings.hpp"
#include "agents/sessions/instructions.hpp"
#include "agents/sessions/mcp.hpp"
#include "agents/sessions/transcript.hpp"
#include "core/base/json.hpp"
#include "core/base/process.hpp"

namespace pastor {
namespace {

constexpr std::size_t kMaxEventBytes = 64 << 20;
constexpr std::size_t kKeptComplaints = 12;
constexpr std::size_t kMostUntoldRefusals = 12;
/// What these agents start for themselves, and never with a command line that a model wrote.
constexpr std::array kHousekeeping{"git",     "rg",    "lsb_release",
                                   "getconf", "uname", "codex-code-mode-host"};

}  // namespace

EventSession::EventSession(const Plan& plan, const RoundContext& context, SessionHost& host)
    : plan_(plan),
      context_(context),
      host_(host),
      traits_(adapter_for(plan.kind).traits),
      lines_(kMaxEventBytes),
      error_lines_(kMaxEventBytes) {}

void EventSession::begin() {
    std::string prompt = context_.read_prompt();
    if (plan_.repo && !plan_.continues) {
        instructions_ = Instructions(context_, traits_.instructions).from_the_root();
    }
    if (plan_.interactive) {
        instructions_ += briefing_for(plan_, context_);
        return host_.type(as_plain_text(std::move(prompt)));
    }
    host_.show(render_prompt(context_.redactor(prompt)));
    prompt += "\n\n" + briefing_for(plan_, context_);
    if (plan_.summary != SummaryPolicy::off) {
        prompt += "\n\n" + summary_request(plan_);
    }
    if (!instructions_.empty()) {
        prompt.insert(0, instructions_ + "\nThe task:\n");
    }
    host_.write(as_plain_text(std::move(prompt)));
    host_.end_input();
}

void EventSession::on_input(const order::Input& input) { host_.type(as_plain_text(input.text)); }

void EventSession::on_output(std::string_view bytes) {
    lines_.append(bytes);
    while (const auto line = lines_.next()) {
        if (line->starts_with('{')) {
            Json event = parse_json(*line);
            context_.redactor.apply_to(event);  // Before any of it is cut to length.
            on_event(event);
        } else {
            host_.show(std::string(*line) + "\n");
        }
    }
}

void EventSession::on_errors(std::string_view bytes) {
    error_lines_.append(bytes);
    while (const auto line = error_lines_.next()) {
        if (!trim(*line).empty() && !trim(*line).starts_with("at ")) {
            on_error_line(complaints_.emplace_back(clip(context_.redactor(*line), 1000)));
        }
        if (complaints_.size() > kKeptComplaints) {
            complaints_.pop_front();
        }
    }
}

std::optional<ToolCall> EventSession::call_of(const Json& /*hook*/) const { return std::nullopt; }

void EventSession::on_hook(const Json& hook, const HookReply& reply) {
    hooks_work_ = true;
    host_.end_start_up();
    Json allowed = Json::object();
    if (plan_.interactive) {
        follow_turn(hook);
        if (hook.contains("prompt") && !instructions_.empty()) {
            allowed["hookSpecificOutput"] = {
                {"hookEventName", member(hook, "hook_event_name")},
                {"additionalContext", std::exchange(instructions_, {})}};
        }
    }
    if (const std::string event = text_at(hook, "hook_event_name");
        (event == "PostToolUse" || event == "AfterTool") && !refusals_.empty()) {
        allowed["hookSpecificOutput"] = {
            {"hookEventName", event},
            {"additionalContext", join(std::exchange(refusals_, {}), "\n")}};
    }
    hooks_.answer([this, hook, reply, allowed] {
        answer_hook(hook, [reply, allowed](const Answer& answer) {
            reply(answer.allow ? allowed : hook_refusal(answer.why));
        });
    });
}

void EventSession::on_refusal(const std::string& told) {
    if (refusals_.size() < kMostUntoldRefusals) {
        refusals_.push_back(told);
    }
}

void EventSession::follow_turn(const Json& hook) {
    const std::string event = text_at(hook, "hook_event_name");
    if (event == "Stop" || event == "AfterAgent") {
        say(text_at(hook, "last_assistant_message") + text_at(hook, "prompt_response"));
        host_.set_idle(true);
    } else if (hook.contains("event")) {
        on_event(hook["event"]);
    } else if (hook.contains("prompt")) {
        begin_conversation(text_at(hook, "session_id"));
        host_.show(render_prompt(text_at(hook, "prompt")));
        host_.set_idle(false);
    }
}

void EventSession::answer_hook(const Json& hook, const OnAnswer& answered) {
    count_usage();
    const std::string event = text_at(hook, "hook_event_name");
    if (event == "Stop" || event == "AfterAgent") {
        return end_turn(answered);
    }
    if (!host_.may_go_on()) {
        return;  // Any answer would start another request to the model.
    }
    const auto call = hook.contains("tool_name") ? call_of(hook) : std::nullopt;
    if (call) {
        rule_on(*call, member(hook, "tool_input"), answered);
    } else {
        answered({true, ""});
    }
}

/// A refusal of this hook starts another turn, with the reason as its prompt.
void EventSession::end_turn(const OnAnswer& answered) {
    if (plan_.interactive || end_of_turn_) {
        return answered({true, ""});
    }
    jobs_at_end_ = running_jobs();
    if (background_.begin(jobs_at_end_, last_words_, current_time())) {
        host_.show(fmt::format("[waiting for {}]\n", list_jobs(jobs_at_end_)));
        end_of_turn_ = answered;
    } else if (const auto reminder = background_.reminder(last_words_); !reminder) {
        answered({true, ""});
    } else if (host_.may_go_on()) {
        answered({false, *reminder});
    }
}

void EventSession::check_on_jobs() {
    const BackgroundJobs running = running_jobs();
    BackgroundJobs ended = jobs_at_end_;
    std::erase_if(ended, [&](const BackgroundJob& job) {
        return std::any_of(running.begin(), running.end(),
                           [&](const BackgroundJob& other) { return other.id == job.id; });
    });
    if ((ended.empty() && !background_.due(current_time())) || !host_.may_go_on()) {
        return;
    }
    const std::string prompt =
        ended.empty() ? background_.check_in(running)
                      : fmt::format("From pastor: this has ended: {}. Read its result, and go on.",
                                    list_jobs(ended));
    background_.end();
    std::exchange(end_of_turn_, {})({false, as_plain_text(prompt)});
}

void EventSession::rule_on(const ToolCall& call, Json input, const OnAnswer& answered) {
    overloads_ = 0;
    if (call.runs_commands()) {
        background_.on_command(call.subject);
    }
    const std::string subject = context_.redactor(call.subject);
    host_.show(render_call(call.tool, subject));
    if (!plan_.is_heads_tool(call.tool)) {
        host_.audit({AuditRecord::Kind::tool, subject, call.cwd, call.tool});
    }
    const Ruling ruling = judge_.rule_alone_on(call);
    if (ruling.decision == Decision::allow) {
        return answered({true, ""});
    }
    if (ruling.decision == Decision::deny) {
        host_.audit({AuditRecord::Kind::refused, subject, call.cwd, call.tool, ruling.rule});
        host_.show(render_result(ruling.rule, true));
        return answered({false, kRefusedCall + ruling.rule});
    }
    context_.redactor.apply_to(input);
    const CallDetail detail =
        call.tool == "Bash" ? CallDetail{subject} : describe_call(input, subject, kMaxAskedChars);
    judge_.ask(call, detail, ruling, [answered](const Answer& answer) {
        answered({answer.allow, kRefusedCall + answer.why});
    });
}

void EventSession::on_tick() {
    if (end_of_turn_ && !hooks_.holding()) {
        check_on_jobs();
    }
    // For turns in which it calls only tools that have no hook.
    // It goes by what was used at the last tick, so that a last reply has time to become a result.
    if (!result_ && host_.may_go_on()) {
        count_usage();
    }
}

StartPurpose EventSession::purpose_of(const Strings& argv) const {
    const bool is_housekeeping =
        (!argv.empty() && contains(kHousekeeping, fs::path(argv[0]).filename())) ||
        (argv.size() == 3 && argv[1] == "-c" && argv[2] == kHookCommand) || is_mcp_command(argv);
    return is_housekeeping ? StartPurpose::housekeeping : StartPurpose::unknown;
}

void EventSession::begin_conversation(const std::string& id) {
    if (!id.empty() && !std::exchange(conversing_, true)) {
        host_.report(event::ConversationStarted{id});
    }
}

void EventSession::require_hooks() {
    if (!hooks_work_) {
        host_.abort(
            fmt::format("{} does not run the keeper's checks; pastor is tested with its version {}",
                        plan_.kind, traits_.tested_version));
    }
}

void EventSession::say(std::string_view text) {
    if (!trim(text).empty()) {
        last_words_ = last_chars(text, 4000);
        host_.show(render_prose(text));
    }
}

void EventSession::succeed() {
    result_ = answered_with(last_words_);
    // An agent with no hook at the end of its turn cannot be sent on, so a person has to do that.
    if (background_.reminder(last_words_)) {
        result_->how = Ending::question;
    }
    host_.dismiss();
}

void EventSession::fail(std::string_view error) {
    result_ = failed_with(plan_.kind, error);
    host_.dismiss();
}

void EventSession::on_retry(std::string_view error, std::optional<Seconds> delay) {
    host_.show(fmt::format("[the model's API failed: {}]\n", printable_line(clip(error, 300))));
    if (is_overload(error) && ++overloads_ < kMostOverloads) {
        return;
    }
    // An interface tells of it by a hook, for which any command can speak.
    if (event::Ended ended = failed_with(plan_.kind, error);
        ended.how == Ending::limited && !plan_.interactive) {
        ended.resets_in = ended.resets_in ? ended.resets_in : delay;
        host_.halt(ended);
    }
}

event::Ended EventSession::on_exit(int wait_status) {
    if (plan_.interactive) {
        return left_with(plan_.kind, wait_status);
    }
    on_errors("\n");
    if (!result_) {
        for (const auto& line : complaints_) {
            host_.show(printable_line(line) + "\n");
        }
        result_ = failed_with(
            plan_.kind,
            fmt::format("it ended with {} before it gave a result{}", describe_exit(wait_status),
                        complaints_.empty() ? "" : ": " + complaints_.back()));
    }
    result_->exit_code = exit_code_of(wait_status);
    return *result_;
}

}  // namespace pastor
