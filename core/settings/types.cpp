#include "core/settings/types.hpp"

#include "core/base/json.hpp"
#include "core/config/sections.hpp"

namespace pastor::settings {
namespace {

/// An agent's own timers, which have to outlast a request, end at 24 days.
constexpr Seconds kLongestApprovalTimeout = std::chrono::days(14);

Json read_one_of(const Reading& in, const char* what, const Strings& known) {
    return in.names_known ? in.table.one_of(in.key, what, known) : in.table.text(in.key);
}

Json read_several_of(const Reading& in, const char* what, const Strings& known) {
    const auto listed = in.table.texts(in.key);
    for (const auto& name : listed.value_or(Strings{})) {
        if (in.names_known && !contains(known, name)) {
            in.table.error(in.key, fmt::format("there is no {} \"{}\"", what, clip(name, 80)),
                           suggest(name, known));
        }
    }
    return listed;
}

Strings known_agents(const Reading& in) {
    Strings agents = keys_of(in.config.agents);
    agents.insert(agents.end(), in.agent_kinds.begin(), in.agent_kinds.end());
    return agents;
}

}  // namespace

bool is_same(const Json& granted, const Json& asked) { return granted == asked; }

bool is_no_more(const Json& granted, const Json& asked) {
    return granted.is_null() || asked <= granted;
}

bool is_same_or_first(const Json& granted, const Json& asked) {
    return granted.is_null() || granted == asked;
}

Json read_text(const Reading& in) { return in.table.text(in.key); }

Json read_text_list(const Reading& in) { return in.table.texts(in.key); }

Json read_text_table(const Reading& in) {
    Json texts;
    auto table = in.table.table(in.key);
    for (const auto& name : table ? table->keys() : Strings{}) {
        texts[name] = table->text(name).value_or("");
    }
    return texts;
}

Json read_boolean(const Reading& in) { return in.table.flag(in.key); }

Json read_number(const Reading& in) { return in.table.number(in.key, in.type.least, in.type.most); }

Json read_choice(const Reading& in) { return in.table.chosen_name(in.key, in.type.choices()); }

Json read_choices(const Reading& in) { return read_several_of(in, "choice", in.type.choices()); }

Json read_server_names(const Reading& in) {
    return read_several_of(in, "MCP server", keys_of(in.config.mcp));
}

Json read_commands(const Reading& in) { return read_checks(in.table); }

Json read_duration(const Reading& in) { return in.table.duration(in.key); }

Json read_duration_or_never(const Reading& in) {
    return in.table.duration(in.key, Table::Zero::as_never);
}

Json read_name(const Reading& in) {
    const auto name = in.table.text(in.key);
    if (name) {
        check_name(in.table, in.key, *name, false);
    }
    return name;
}

Json read_agent_name(const Reading& in) {
    const auto name = in.table.text(in.key);
    // A job's agent is checked together with the rest of its setup.
    if (!name || !in.names_known || in.layer == kJob) {
        return name;
    }
    if (const Agent agent = in.config.agent(*name);
        !agent.is_declared && !contains(in.agent_kinds, agent.kind)) {
        Strings others = known_agents(in);
        std::erase(others, *name);
        in.table.warning(in.key, fmt::format("pastor cannot run \"{}\"", clip(*name, 80)),
                         suggest(*name, others));
    }
    return name;
}

Json read_agent_names(const Reading& in) { return read_several_of(in, "agent", known_agents(in)); }

Json read_model_name(const Reading& in) {
    return read_one_of(in, "model", keys_of(in.config.models));
}

Json read_model_names(const Reading& in) {
    return read_several_of(in, "model", keys_of(in.config.models));
}

Json read_profile_name(const Reading& in) {
    return read_one_of(in, "profile", keys_of(in.config.profiles));
}

Json read_environment(const Reading& in) { return read_env(in.table, false); }

Json read_variable_names(const Reading& in) {
    const auto variables = in.table.texts(in.key);
    check_variable_names(in.table, in.key, variables.value_or(Strings{}));
    return variables;
}

Json read_tool_patterns(const Reading& in) { return read_patterns(in.table, in.key); }

Json read_approvals(const Reading& in) {
    const auto approvals = in.table.choice<Approvals>(in.key);
    if (approvals == Approvals::automatic && in.names_known && !in.config.approver) {
        in.table.error(in.key, "\"auto\" needs a model to answer",
                       "add [approver], with `provider` and `model`, to pastor.toml");
    }
    return approvals;
}

Json read_approval_timeout(const Reading& in) {
    const auto timeout = in.table.duration(in.key);
    if (timeout > kLongestApprovalTimeout) {
        in.table.error(in.key, "is longer than 14 days", "write a time such as \"12h\"");
    }
    return timeout;
}

Json read_budget(const Reading& in) {
    if (!turns_budget_off(in.table)) {
        return in.table.dollars(in.key);
    }
    if (in.layer != kDefaults) {
        in.table.error(in.key, "only [defaults] can turn the default budget off",
                       "write an amount, or move this there");
    }
    return {};
}

}  // namespace pastor::settings
