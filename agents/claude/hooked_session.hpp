#pragma once

#include "agents/claude/login.hpp"
#include "agents/claude/permissions.hpp"
#include "agents/claude/usage.hpp"
#include "agents/sessions/held_hooks.hpp"
#include "agents/sessions/instructions.hpp"

namespace pastor::claude {

/// What Claude's headless and interactive sessions share: its hooks, and its part in the guard.
class HookedSession : public Session {
public:
    HookedSession(const Plan& plan, const RoundContext& context, SessionHost& host,
                  Strings login_commands);

    StartPurpose purpose_of(const Strings& argv) const override;
    bool is_probe(const Strings& argv) const override;
    void on_refusal(const std::string& told) override;
    void on_waiting(bool waiting) override { hooks_.on_waiting(waiting); }

protected:
    /// For UserPromptSubmit, PreToolUse and the two that follow a tool.
    Json answer_to(const Json& hook);
    /// The permission mode that the task's rules need, if they need one.
    std::optional<std::string> required_mode() const;
    /// Before Claude may ask its model again, each second, and at the round's end.
    void sync_login();

    const Plan& plan_;
    const RoundContext& context_;
    SessionHost& host_;
    Permissions permissions_{plan_, context_, host_};
    UsageCounter usage_{plan_, host_};
    HeldHooks hooks_;

private:
    std::string first_instructions();

    Strings login_commands_;
    Instructions instructions_{context_, "CLAUDE.md"};
    Strings refusals_;
    std::optional<LoginMirror> login_;
    bool briefed_ = false;
};

}  // namespace pastor::claude
