#pragma once

#include "agents/adapter.hpp"
#include "agents/sessions/transcript.hpp"
#include "profiles/modes/tool_rules.hpp"

namespace pastor {

/// Begins what an agent is told of a tool call that its hook has refused.
constexpr const char* kRefusedCall = "pastor refused this call: ";

/// The keeper's word on a tool call, before it runs. A deny's `rule` is the whole reason.
/// It passes every call to an MCP server on the head, where that is ruled on and audited.
class CallJudge {
public:
    CallJudge(const Plan& plan, const RoundContext& context, SessionHost& host)
        : plan_(plan), context_(context), host_(host) {}

    /// For an agent that holds the lists itself: what the mode, the guard and `approvals` add. An
    /// allow has a rule if the guard is going to ask about the command.
    Ruling rule_on(const ToolCall& call) const;
    /// For any other: the lists too.
    Ruling rule_alone_on(const ToolCall& call) const;

    /// Turns an ask into a deny if the task may not make it.
    Ruling unless_refused(const ToolCall& call, Ruling asked) const;
    /// Puts a call to a person, and returns the request's id.
    std::string ask(const ToolCall& call, const CallDetail& detail, const Ruling& ruling,
                    const OnAnswer& answered) const;

private:
    Ruling predict(const ToolCall& call) const;
    Ruling by_mode(const ToolCall& call) const;
    std::optional<std::string> path_objection(const ToolCall& call, const std::string& path) const;
    bool is_allowed(const ToolCall& call) const;
    const Rule* first_match(const Rules& rules, const ToolCall& call) const;
    RulePlaces places() const;

    const Plan& plan_;
    const RoundContext& context_;
    SessionHost& host_;
};

}  // namespace pastor
