// What a setup's kind of agent can do, and can be held to.

#include "agents/adapter.hpp"
#include "core/base/error.hpp"
#include "head/state/planning.hpp"

namespace pastor {
namespace {

/// Throws if nothing could hold the setup to its limits, or give its agent that provider.
void vet_spending(const Setup& setup, const Traits& traits) {
    if (setup.api && !contains(traits.apis, *setup.api)) {
        throw Error("provider_unsupported", "agent {} cannot use provider {}, whose api is {}; {}",
                    setup.agent, setup.provider.value(), name_of(*setup.api),
                    traits.apis.empty()
                        ? "it works only with its own login"
                        : "it needs one with api = \"" + name_of(traits.apis[0]) + "\"");
    }
    if (!traits.converses || can_be_stopped_by_cost(setup)) {
        return;
    }
    StringMap limits{{"daily_budget", setup.has_daily_budget ? "its flock" : ""}};
    for (const char* key : {"budget", "max_tokens", "max_turns"}) {
        limits[key] = setup.from.contains(key) ? setup.origin_of(key).text : "";
    }
    for (const auto& [key, from] : limits) {
        if (!from.empty()) {
            throw Error("budget_unenforceable",
                        "agent {} cannot be held to {} (from {}): pastor does not learn in time "
                        "what it uses; {}",
                        setup.agent, key, from,
                        traits.apis.empty() ? "use another agent, or remove that limit"
                                            : "give it a provider, or remove that limit");
        }
    }
}

/// Takes from a setup the servers that its agent cannot be given.
void fit_mcp(const Traits& traits, Setup& setup) {
    if (traits.takes_mcp || setup.mcp.empty()) {
        return;
    }
    if (traits.converses) {
        setup.preparation.notes.push_back(fmt::format(
            "pastor cannot give agent {} its MCP servers: {}", setup.agent, join(setup.mcp, ", ")));
    }
    setup.mcp.clear();
}

void fit_verification(const Traits& traits, Setup& setup) {
    setup.takes_feedback = traits.resumes;
    if (!traits.resumes || setup.interactive) {
        setup.attempts = 1;
    }
    for (const Rule& rule : setup.checks.empty() ? Rules{} : setup.lists.deny) {
        if (names_every_command(rule.pattern)) {
            throw Error("usage_error", "its checks could not run, since {} denies every command",
                        cite(rule));
        }
    }
}

void fit_to_agent(Setup& setup) {
    const Adapter& adapter = adapter_for(setup.kind);
    adapter.vet(setup);
    vet_spending(setup, adapter.traits);
    fit_mcp(adapter.traits, setup);
    fit_verification(adapter.traits, setup);
    if (setup.containment.level == Isolation::vm && adapter.traits.resumes && !setup.provider) {
        throw Error(
            "provider_required",
            "agent {} has no login in a VM; give it a `provider`, whose key stays on the head",
            setup.agent);
    }
    // Nobody asks a command or an interface for a summary, so none is required unless by name.
    if ((!adapter.traits.resumes || setup.interactive) &&
        setup.origin_of("summary").source != SettingOrigin::Source::task) {
        setup.summary = SummaryPolicy::off;
    }
}

bool needs_trust(const Setup& setup) {
    return adapter_for(setup.kind).converses() && !setup.containment.enclosed();
}

}  // namespace

BuiltIns built_ins() { return {built_in_tables(), agent_kinds()}; }

bool uses_a_model(const Setup& setup) {
    return setup.provider || adapter_for(setup.kind).converses();
}

bool can_be_stopped_by_cost(const Setup& setup) {
    return setup.provider || adapter_for(setup.kind).traits.counts_usage;
}

bool has_terminal(const Setup& setup) {
    return setup.interactive || !adapter_for(setup.kind).converses();
}

bool has_terminal(const Task& task) {
    return !task.traits().is_scratch && has_terminal(*task.setup);
}

AgentRules agent_rules() { return {fit_to_agent, needs_trust, uses_a_model}; }

}  // namespace pastor
