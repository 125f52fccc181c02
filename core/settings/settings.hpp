#pragma once

#include "core/base/time.hpp"
#include "core/config/repo.hpp"
#include "core/policy/containment.hpp"
#include "core/policy/lists.hpp"
#include "core/policy/oversight.hpp"
#include "core/settings/origin.hpp"
#include "core/spending/limits.hpp"

// A setting has a member in `Layer`, one in `HeadSettings` or `RoundSettings`, and a row in
// rows.cpp. The row says how it is read, merged and stored.
namespace pastor {

enum class Priority { low, normal, high, critical };
constexpr auto names(Priority) { return std::array{"low", "normal", "high", "critical"}; }

constexpr int kMostAttempts = 20;

enum class SummaryPolicy { ask, require, off };
constexpr auto names(SummaryPolicy) { return std::array{"ask", "require", "off"}; }

/// What a user has written for their agent, and a task can be given.
enum class AgentSetup { instructions, skills, subagents, commands };
constexpr auto names(AgentSetup) {
    return std::array{"instructions", "skills", "subagents", "commands"};
}

/// What the defaults, a flock, a machine, a job or a task says. An empty member is not set.
struct Layer {
    std::optional<std::string> agent;
    std::optional<Strings> agent_args;
    std::optional<std::string> model;
    std::optional<std::string> profile;
    std::optional<Priority> priority;
    StringMap env;
    /// The agent to use for each kind, when a model asks for that kind.
    StringMap agents;
    std::optional<Strings> fallback;
    /// Zero stands for "never".
    std::optional<Seconds> age_after;
    std::optional<Seconds> silent_after;
    std::optional<Strings> allowed_agents;
    Strings writable;
    std::optional<Seconds> timeout;
    std::optional<SummaryPolicy> summary;
    Strings allow;
    Strings deny;
    Strings ask;
    std::optional<Approvals> approvals;
    std::optional<GuardPolicy> guard;
    std::optional<Seconds> approval_timeout;
    std::optional<Strings> pass_env;
    std::optional<Isolation> isolation;
    Strings no_touch;
    std::optional<Strings> mcp;
    std::optional<Strings> agent_setup;
    std::optional<Strings> strangers_get;
    std::optional<std::int64_t> max_repo_cache;
    Strings check;
    std::optional<Seconds> check_timeout;
    std::optional<std::string> review;
    std::optional<int> attempts;
    SandboxLayer sandbox;
    Limits limits;

    bool operator==(const Layer&) const = default;
};
/// Only what a task may set.
PASTOR_JSON(Layer);

/// The merged settings that stay on the head. An initial value here is the built-in default.
struct HeadSettings {
    std::string agent = "claude";
    Strings agent_args;
    std::optional<std::string> model;
    std::optional<std::string> profile;
    /// The models to move to, in order, while the task's own is at a usage limit.
    Strings fallback;
    /// Those of its repo's table come first.
    Strings checks;
    Seconds check_timeout = std::chrono::minutes(30);
    /// The agent that reviews its change.
    std::optional<std::string> review;
    /// How many rounds in a row the agent gets to pass its checks and its review.
    int attempts = 3;
    Limits limits;

    bool operator==(const HeadSettings&) const = default;
};

/// The merged settings that also go to the machine, in each round's `Plan`.
struct RoundSettings {
    /// Added to the machine's login environment. `~` is the machine's home.
    StringMap env;
    /// Zero for never.
    Seconds silent_after = std::chrono::minutes(10);
    /// What workspace mode may write besides its usual places.
    Strings writable;
    Seconds timeout = std::chrono::hours(2);
    SummaryPolicy summary = SummaryPolicy::ask;
    Lists lists;
    Oversight oversight;
    /// The secret-like variables of the machine that the task keeps.
    Strings pass_env;
    Containment containment;
    /// The MCP servers that it is granted, and the names of the `AgentSetup` that it is given.
    Strings mcp;
    Strings agent_setup;
    /// What the machine's prepared repos may take of its disk.
    std::int64_t max_repo_cache = std::int64_t{20} << 30U;

    bool operator==(const RoundSettings&) const = default;
};

/// What the layers add up to.
struct Settings : HeadSettings, RoundSettings {
    /// By key. The key's row says whether it is listed.
    std::map<std::string, SettingOrigin> from;

    /// Built-in for a key that is not listed.
    SettingOrigin origin_of(const std::string& key) const;
    /// The text of each origin.
    StringMap origins() const;

    bool operator==(const Settings&) const = default;
};

/// For the JSON form of a struct that derives from these: they add, or read, their own fields.
void write_fields(Json& json, const HeadSettings& value);
void write_fields(Json& json, const RoundSettings& value);
void read_fields(const Json& json, HeadSettings& value);
void read_fields(const Json& json, RoundSettings& value);

}  // namespace pastor
