#pragma once

#include "agents/adapter.hpp"
#include "agents/sessions/call_judge.hpp"

namespace pastor::claude {

/// The keeper's word on each of Claude's tool calls, and its part in the audit trail.
class Permissions {
public:
    Permissions(const Plan& plan, const RoundContext& context, SessionHost& host)
        : plan_(plan), context_(context), host_(host) {}

    /// Fills in the answer to a PreToolUse hook. Claude's denies beat an allow from here, and a
    /// call with no ruling is left to Claude's own rules.
    void before(const Json& hook, Json& output);

    /// Claude asks about a call. Returns the id of the request to a person, if one is made.
    std::string ask(const Json& request, const OnAnswer& answered);

    /// Claude has refused a call by its own rules.
    void on_denied(const Json& event);

    void after(const std::string& call) { calls_.erase(call); }

private:
    struct Call {
        AuditRecord record;
        /// The rule to name should it be asked about or refused, and what goes with that.
        Ruling ruling;
        bool refused = false;
    };

    bool is_allowed_by_profile(const Json& request, ToolCall call) const;
    std::string suspects_for(const std::string& line) const;
    void refuse(Call& call, const std::string& why);

    const Plan& plan_;
    const RoundContext& context_;
    SessionHost& host_;
    CallJudge judge_{plan_, context_, host_};
    /// By Claude's id of the call.
    std::map<std::string, Call> calls_;
};

}  // namespace pastor::claude
