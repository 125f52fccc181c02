#pragma once

#include <deque>

#include "agents/sessions/background.hpp"
#include "agents/sessions/call_judge.hpp"
#include "agents/sessions/held_hooks.hpp"
#include "core/base/lines.hpp"

namespace pastor {

/// One run of an agent that takes its prompt on stdin, prints a JSON event on each line and, if it
/// has hooks, runs `kHookCommand` before each tool call. In its own interface it has only the
/// hooks.
class EventSession : public Session {
public:
    EventSession(const Plan& plan, const RoundContext& context, SessionHost& host);

    void begin() override;
    void on_output(std::string_view bytes) override;
    void on_errors(std::string_view bytes) override;
    void on_hook(const Json& hook, const HookReply& reply) override;
    void on_input(const order::Input& input) override;
    void on_tick() override;
    event::Ended on_exit(int wait_status) override;

    StartPurpose purpose_of(const Strings& argv) const override;
    void on_refusal(const std::string& told) override;
    void on_waiting(bool waiting) override { hooks_.on_waiting(waiting); }

protected:
    /// Its secrets have been redacted.
    virtual void on_event(const Json& event) = 0;
    virtual void on_error_line(std::string_view /*line*/) {}
    /// A hook's tool call, in the names that rules use. Nothing for one that only keeps the agent's
    /// own notes.
    virtual std::optional<ToolCall> call_of(const Json& hook) const;
    virtual std::string as_plain_text(std::string prompt) const { return prompt; }

    /// What still runs that a tool has started and has not waited for.
    virtual BackgroundJobs running_jobs() { return {}; }

    void begin_conversation(const std::string& id);
    /// The model has replied. That may not happen before the first hook of an agent that has them.
    void require_hooks();
    void say(std::string_view text);
    /// The turn has ended well, with what was said last.
    void succeed();
    void fail(std::string_view error);
    /// The agent is going to try again, which is left to it unless it has met a usage limit.
    void on_retry(std::string_view error, std::optional<Seconds> delay = {});

    const Plan& plan_;
    const RoundContext& context_;
    SessionHost& host_;

private:
    void answer_hook(const Json& hook, const OnAnswer& answered);
    void end_turn(const OnAnswer& answered);
    void check_on_jobs();
    void follow_turn(const Json& hook);
    void rule_on(const ToolCall& call, Json input, const OnAnswer& answered);

    const Traits& traits_;
    CallJudge judge_{plan_, context_, host_};
    LineBuffer lines_;
    LineBuffer error_lines_;
    /// The end of its stderr, which is noise unless it explains a failure.
    std::deque<std::string> complaints_;
    std::string last_words_;
    /// What the walls have refused since the last hook that could tell of it.
    Strings refusals_;
    std::optional<event::Ended> result_;
    HeldHooks hooks_;
    BackgroundWait background_{plan_.timeout};
    /// These agents exit at the end of a turn, so its hook goes unanswered while jobs are awaited.
    OnAnswer end_of_turn_;
    BackgroundJobs jobs_at_end_;
    int overloads_ = 0;
    /// The repo's. An interface gets them, and its briefing, with its first prompt.
    std::string instructions_;
    bool hooks_work_ = false;
    bool conversing_ = false;
};

}  // namespace pastor
