#pragma once

#include "agents/adapter.hpp"
#include "core/spending/reply_usage.hpp"

namespace pastor::claude {

/// Follows what Claude uses reply by reply, and makes that up to its own totals when it gives them.
class UsageCounter {
public:
    UsageCounter(const Plan& plan, SessionHost& host) : plan_(plan), host_(host) {}

    void on_event(const Json& event);

private:
    void on_message(const std::string& thread, const Json& message);
    void count(const std::string& thread, const Json& used);
    void on_result(const Json& result);

    struct Reply {
        std::string id;
        std::string model;
        Usage counted;
        ReplyUsage stated = {};
    };

    const Plan& plan_;
    SessionHost& host_;
    /// The latest of the agent, and of each subagent.
    std::map<std::string, Reply> replies_;
    /// Of the conversation.
    Usage total_ = plan_.used_before;
};

}  // namespace pastor::claude
