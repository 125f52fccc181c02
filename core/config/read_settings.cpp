#include <fmt/core.h>

#include "core/base/process.hpp"
#include "core/config/sections.hpp"
#include "core/config/values.hpp"

namespace pastor {
namespace {

Agent read_agent(Table& table, const Context& context) {
    Agent agent{table.text("kind").value_or(table.name()), read_command(table)};
    agent.is_declared = !contains(context.agent_kinds, agent.kind) && !agent.command.empty();
    agent.env = read_env(table, true);
    for (const auto& [name, value] : agent.env) {
        if (value.starts_with("sk-ant-oat") &&
            contains(std::array{"codex", "opencode", "gemini", "cursor"}, agent.kind)) {
            table.error("env", name + " is a token of `claude setup-token`, for Claude Code alone",
                        "give this agent an API key");
        }
    }
    agent.provider = table.one_of("provider", "provider", keys_of(context.config.providers));
    agent.account = table.text("account");
    if (!contains(context.agent_kinds, agent.kind) && !agent.is_declared) {
        table.warning(
            "kind", fmt::format("pastor has no adapter for the kind \"{}\"", clip(agent.kind, 80)),
            "give it a `command`, or choose another: " + suggest(agent.kind, context.agent_kinds));
    }
    // A misspelt kind must not lose the agent's own enforcement unnoticed.
    if (agent.is_declared && table.has("kind") && nearest(agent.kind, context.agent_kinds)) {
        table.error("kind", fmt::format("there is no kind \"{}\"", clip(agent.kind, 80)),
                    suggest(agent.kind, context.agent_kinds));
    }
    table.unused({"allow_flag", "deny_flag", "own_permissions"},
                 "lists always reach an agent through its own flags");
    table.unused(
        {"trust_keys", "trust_marker", "delivery", "login_marker", "login_check", "dialogs"},
        "agents run headless, and pastor reads their events, not their screens");
    table.unused({"load"}, kNotSupported);
    table.finish();
    return agent;
}

Model read_model(Table& table) {
    check_name(table, "", table.name(), false);
    if (!table.has("kind") || !table.has("args")) {
        table.error("", "a model needs both `kind` and `args`",
                    R"(write kind = "claude" and args = ["--model", "NAME"])");
    }
    Model model{table.text("kind").value_or(""), table.texts("args").value_or(Strings{})};
    table.finish();
    return model;
}

AuditTargets read_audit(Table& table) {
    AuditTargets targets{table.text("syslog"), table.text("url")};
    if (const auto& syslog = targets.syslog; syslog && !syslog->starts_with('/') &&
                                             !syslog->starts_with("udp://") &&
                                             !syslog->starts_with("tcp://")) {
        table.error("syslog", "is neither a socket nor an address",
                    R"(write "/dev/log", "udp://host:514" or "tcp://host:514")");
    }
    if (targets.url && !is_web_address(*targets.url)) {
        table.error("url", "must be an http or https address with no password in it",
                    "put a token in connectors/audit/.env, as AUDIT_TOKEN");
    }
    table.finish();
    return targets;
}

Retention read_retention(Table& table) {
    const Retention retention{table.duration("tasks"), table.duration("events"),
                              table.duration("audit")};
    table.finish();
    return retention;
}

void accept_earlier_keys(Table& settings) {
    settings.unused({"tick", "settle", "reconcile_every", "agent_ready_timeout", "version_every"},
                    "the head acts on events and keeps no such timer");
    settings.unused({"close_done_after", "close_failed_after"},
                    "a finished task frees its slot at once and stays until it is closed");
    settings.unused({"head_address"}, "`pastor task done` needs no way back to the head");
    settings.unused(
        {"pull_lost_after", "max_orchestrators", "watch", "shepherd", "artifacts", "limits"},
        kNotSupported);
    if (settings.has("agents_change_fleet")) {
        if (settings.flag("agents_change_fleet").value_or(false)) {
            settings.error("agents_change_fleet", "agents may never change the fleet", "remove it");
        } else {
            settings.unused({"agents_change_fleet"}, "agents may never change the fleet");
        }
    }
}

}  // namespace

void read_settings(Table& settings, Context& context) {
    Config& config = context.config;
    config.request_timeout = settings.duration("request_timeout").value_or(config.request_timeout);
    if (const auto written = settings.text("ssh_config")) {
        config.ssh_config = context.path_of(*written);
        std::error_code ignored;
        if (!fs::exists(*config.ssh_config, ignored)) {
            settings.warning("ssh_config", *config.ssh_config + " does not exist",
                             "name a file that `ssh -F` can read");
        }
    }
    for (auto& table : settings.named_tables("agents")) {
        config.agents[table.name()] = read_agent(table, context);
    }
    for (auto& table : settings.named_tables("models")) {
        config.models[table.name()] = read_model(table);
    }
    for (auto& table : settings.named_tables("mcp")) {
        config.mcp[table.name()] = read_mcp_server(table);
    }
    for (auto& table : settings.named_tables("notify")) {
        config.notifiers[table.name()] = read_notifier(table, context);
    }
    config.home = variable("HOME");
    read_repos(settings, context);
    if (auto defaults = settings.table("defaults")) {
        config.defaults = read_layer(*defaults, settings::kDefaults, context);
        if (turns_budget_off(*defaults)) {
            config.default_budget.reset();
        }
        config.max_tasks_per_run =
            defaults->number("max_tasks_per_run", 1).value_or(config.max_tasks_per_run);
        config.least_room = read_least_room(*defaults, {});
        config.use_current_repo = defaults->flag("use_current_repo");
        defaults->finish();
        settings.belong(defaults->asked(), "under [defaults]");
    }
    if (auto audit = settings.table("audit")) {
        config.audit = read_audit(*audit);
    }
    if (auto retention = settings.table("retention")) {
        config.retention = read_retention(*retention);
    }
    settings.belong({"machine", "flock", "pool"}, "in flock.toml");
    accept_earlier_keys(settings);
    settings.finish();
}

}  // namespace pastor
