#include "cmd/cli/task_settings.hpp"

namespace pastor::cli {
namespace {

void add_with_origin(Fields& fields, const api::TaskPlan& task, const char* key,
                     const Json& value) {
    const auto from = task.origins.find(key);
    const std::string text = text_of(value);
    const bool plain = text.empty() || from == task.origins.end() || from->second.empty() ||
                       from->second == "built-in";
    fields.add(key, plain ? text : fmt::format("{} (from {})", text, from->second));
}

void add_restrictions(Fields& fields, const api::TaskPlan& task) {
    add_with_origin(fields, task, "profile", task.profile);
    fields.add_if_any("mode", task.mode);
    fields.add_rules("allow", task.rules.allow);
    fields.add_rules("deny", task.rules.deny);
    if (!task.rules.ask.empty()) {
        fields.add_rules("ask", task.rules.ask);
    }
    if (task.risky_list) {
        fields.add("ask", "the built-in risky list");
    }
    if (task.guard != api::TaskPlan::Guard::off) {
        add_with_origin(fields, task, "approvals", task.approvals);
    }
    fields.add("guard", task.guard);
    if (!task.pass_env.empty()) {
        add_with_origin(fields, task, "pass_env", task.pass_env);
    }
    add_with_origin(fields, task, "isolation", task.isolation);
    fields.add_if_any("no_touch", task.no_touch);
    fields.add_if_any("writable", task.writable);
    for (const char* key : {"image", "network", "read_only", "env", "home"}) {
        fields.add_if_any(fmt::format("sandbox.{}", key), member(task.sandbox, key));
    }
}

void add_limits(Fields& fields, const api::TaskPlan& task) {
    add_with_origin(fields, task, "timeout", format_duration(task.spec.timeout_secs));
    if (!task.limits) {
        return;
    }
    const Limits& limits = *task.limits;
    add_with_origin(fields, task, "budget",
                    limits.budget ? format_dollars(*limits.budget) : "none");
    if (limits.max_tokens) {
        add_with_origin(fields, task, "max_tokens", limits.max_tokens);
    }
    if (limits.max_turns) {
        add_with_origin(fields, task, "max_turns", limits.max_turns);
    }
}

}  // namespace

void add_settings_and_plan(Fields& fields, const api::TaskPlan& task) {
    add_with_origin(fields, task, "priority", task.priority);
    fields.add("job", task.job);
    fields.add("flock", task.flock);
    fields.add("machine", task.machine);
    fields.add_if_any("pool machine", task.pool_machine);
    add_with_origin(fields, task, "agent", task.spec.agent);
    fields.add_if_any("agent version", task.agent_version);
    fields.add_if_any("provider", task.provider);
    add_with_origin(fields, task, "model", task.model);
    fields.add_if_any("fallback", task.fallback);
    add_restrictions(fields, task);
    fields.add("repo", task.spec.repo);
    fields.add_if_any("ref", task.spec.ref);
    fields.add_if_any("tags", task.spec.tags);
    add_limits(fields, task);
    if (task.settings) {
        for (const auto& setting : task.settings->items()) {
            add_with_origin(fields, task, setting.key().c_str(), setting.value());
        }
    }

    for (const auto& [name, value] : task.env) {
        fields.add("env", fmt::format("{}={}", name, value));
    }
    fields.add_if_any("command", shell_line(task.argv));
    for (const api::EnforcementRow& held : task.enforcement) {
        const std::string gap = held.gap.value_or("");
        fields.add(gap.empty() ? "enforced" : "best effort",
                   fmt::format("{}, by {}{}{}", held.restriction, held.by,
                               gap.empty() ? "" : "; but ", gap));
    }
}

}  // namespace pastor::cli
