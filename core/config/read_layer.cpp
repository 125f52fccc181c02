#include <fmt/core.h>

#include "core/config/load_copy.hpp"
#include "core/config/sections.hpp"
#include "core/config/values.hpp"
#include "core/policy/rule_text.hpp"

namespace pastor {
namespace {

/// An agent's own timers, which have to outlast a request, end at 24 days.
constexpr Seconds kLongestApprovalTimeout = std::chrono::days(14);

void read_oversight(Table& table, Layer& layer) {
    layer.ask = read_patterns(table, "ask");
    layer.approvals = table.choice<Approvals>("approvals");
    layer.guard = table.choice<GuardPolicy>("guard");
    layer.approval_timeout = table.duration("approval_timeout");
    if (layer.approval_timeout > kLongestApprovalTimeout) {
        table.error("approval_timeout", "is longer than 14 days", "write a time such as \"12h\"");
    }
    layer.pass_env = table.texts("pass_env");
    check_variable_names(table, "pass_env", layer.pass_env.value_or(Strings{}));
}

void read_spending(Table& table, Limits& limits) {
    if (!turns_budget_off(table)) {
        limits.budget = table.dollars("budget");
    } else if (table.name() != "defaults") {
        table.error("budget", "only [defaults] can turn the default budget off",
                    "write an amount, or move this there");
    }
    limits.max_tokens = table.number("max_tokens", 1, 2'000'000'000);
    limits.max_turns = table.number("max_turns", 1);
}

std::optional<Strings> read_names(Table& table, const char* key, const char* what,
                                  const Strings& known, bool checked) {
    auto listed = table.texts(key);
    for (const auto& name : listed.value_or(Strings{})) {
        if (checked && !contains(known, name)) {
            table.error(key, fmt::format("there is no {} \"{}\"", what, clip(name, 80)),
                        suggest(name, known));
        }
    }
    return listed;
}

void require_approver(Table& table, const Layer& layer, const Config& config) {
    if (layer.approvals == Approvals::automatic && !config.approver) {
        table.error("approvals", "\"auto\" needs a model to answer",
                    "add [approver], with `provider` and `model`, to pastor.toml");
    }
}

/// The keys that every layer but a machine may set.
void read_limits(Table& table, Layer& layer) {
    layer.timeout = table.duration("timeout");
    layer.summary = table.choice<SummaryPolicy>("summary");
    layer.allow = read_patterns(table, "allow");
    layer.deny = read_patterns(table, "deny");
    read_oversight(table, layer);
    read_containment(table, layer);
    read_spending(table, layer.limits);
    table.unused({"keep_pane"}, "a task's output is kept until the task is pruned");
    table.unused({"place", "label"}, "pastor does not use herdr");
    table.unused({"remove_worktree"}, "a workspace stays for as long as it has changes to keep");
}

}  // namespace

void check_name(Table& table, const std::string& key, std::string_view name, bool allow_capitals) {
    if (!is_name(name, allow_capitals)) {
        table.error(key, fmt::format("\"{}\" is not a valid name", clip(name, 80)),
                    fmt::format("use up to 64 {}letters, digits, _ . and -, beginning with a "
                                "letter or digit",
                                allow_capitals ? "" : "small "));
    }
}

void check_variable_names(Table& table, const std::string& key, const Strings& names) {
    if (!std::all_of(names.begin(), names.end(), is_variable_name)) {
        table.error(key, "holds something that is not a variable's name",
                    "name each variable in full, with no value or wildcard");
    }
}

LeastRoom read_least_room(Table& table, const LeastRoom& inherited) {
    const auto read = [&](const char* key, std::optional<std::int64_t> otherwise) {
        const auto written = table.text(key);
        const auto size = written == "0" ? 0 : parse_size(written.value_or(""));
        if (written && !size) {
            table.error(key, "is not a size",
                        R"(write a whole number and M or G, such as "4G"; or "0")");
        }
        return size ? size : otherwise;
    };
    return {read("min_disk", inherited.disk), read("min_memory", inherited.memory)};
}

bool turns_budget_off(Table& table) {
    return table.has_text("budget") && table.text("budget") == "none";
}

Strings read_patterns(Table& table, const std::string& key) {
    Strings patterns;
    for (const auto& written : table.texts(key).value_or(Strings{})) {
        const TypedRule rule = read_rule(written);
        patterns.insert(patterns.end(), rule.patterns.begin(), rule.patterns.end());
        if (rule.flaw) {
            table.error(key, fmt::format("\"{}\" {}", clip(trim(written), 80), rule.flaw->cause),
                        rule.flaw->fix);
        } else if (const auto doubt = pattern_doubt(rule.patterns.front())) {
            table.warning(key, doubt->substr(0, doubt->find(';')),
                          doubt->substr(doubt->find(';') + 2));
        }
    }
    return patterns;
}

StringMap read_env(Table& table, bool allow_secrets) {
    StringMap env;
    auto entries = table.table("env");
    for (const auto& name : entries ? entries->keys() : Strings{}) {
        const std::string& value = env[name] = entries->text(name).value_or("");
        if (!is_variable_name(name)) {
            entries->error(name, "is not a variable's name", "use letters, digits and _");
        } else if (!allow_secrets && looks_secret(name, value) &&
                   !value.starts_with(kLeftOutMark)) {
            entries->error(name, "looks like a secret, and every task here would get it",
                           "set it on the machine, or in the env of one [agents.NAME]");
        }
    }
    return env;
}

Layer read_layer(Table& table, LayerKind kind, const Context& context) {
    const auto reference = [&](const std::string& key, const auto& defined) {
        return context.names_known && table.has(key) ? table.one_of(key, key, keys_of(defined))
                                                     : table.text(key);
    };
    Layer layer;
    layer.agent = table.text("agent");
    layer.agent_args = table.texts("agent_args");
    layer.profile = reference("profile", context.config.profiles);
    layer.model = reference("model", context.config.models);
    layer.priority = table.choice<Priority>("priority");
    layer.env = read_env(table, false);
    if (auto agents = table.table("agents")) {
        for (const auto& agent_kind : agents->keys()) {
            layer.agents[agent_kind] = agents->text(agent_kind).value_or("");
        }
    }
    Strings agents = keys_of(context.config.agents);
    agents.insert(agents.end(), context.agent_kinds.begin(), context.agent_kinds.end());
    if (const Agent agent = context.config.agent(layer.agent.value_or(""));
        layer.agent && context.names_known && !agent.is_declared &&
        !contains(context.agent_kinds, agent.kind)) {
        std::erase(agents, *layer.agent);
        table.warning("agent", fmt::format("pastor cannot run \"{}\"", clip(*layer.agent, 80)),
                      suggest(*layer.agent, agents));
    }
    layer.fallback =
        read_names(table, "fallback", "model", keys_of(context.config.models), context.names_known);

    if (kind == LayerKind::machine) {
        table.belong({"allow", "deny", "ask"},
                     "on the machine's flock, or in [defaults]; a machine has no lists");
        return layer;
    }

    layer.age_after = table.duration("age_after", Table::Zero::as_never);
    layer.silent_after = table.duration("silent_after", Table::Zero::as_never);
    layer.allowed_agents =
        read_names(table, "allowed_agents", "agent", agents, context.names_known);
    layer.writable = read_writable(table);
    read_limits(table, layer);
    if (context.names_known) {
        require_approver(table, layer, context.config);
    }
    return layer;
}

Layer read_job_layer(Table& table, const Config& config) {
    Layer layer;
    layer.agent = table.text("agent");
    layer.agent_args = table.texts("agent_args");
    layer.profile = table.one_of("profile", "profile", keys_of(config.profiles));
    layer.fallback = read_names(table, "fallback", "model", keys_of(config.models), true);
    read_limits(table, layer);
    require_approver(table, layer, config);
    return layer;
}

}  // namespace pastor
