#include "agents/enforcement/spending.hpp"

#include "core/base/error.hpp"

namespace pastor {

std::vector<Enforcement> spending_enforcement(const Setup& setup,
                                              const std::optional<Walls>& /*walls*/) {
    const Traits& traits = adapter_for(setup.kind).traits;
    std::vector<Enforcement> held;
    if (setup.provider) {
        held.push_back({fmt::format("the key of provider {}", *setup.provider),
                        "the gateway, which keeps it on the head",
                        {}});
        if (!setup.containment.enclosed()) {
            held.back().gap =
                "outside a sandbox, a task on the head's own computer can ask for it as the head "
                "does";
        }
    }
    if (setup.limits == Limits{} && !setup.has_daily_budget) {
        return held;
    }
    if (setup.provider) {
        held.push_back({"spending",
                        "the gateway, which reserves for each request and meters its reply",
                        "the last reply may overshoot"});
    } else if (traits.counts_usage) {
        held.push_back({"spending", "the keeper, from the agent's own account of it",
                        "the reply in flight may overshoot, and a command can use the agent's "
                        "login unseen, or tamper with that account"});
    } else if (traits.converses) {
        held.push_back({"the default budget", "nothing while it runs",
                        "pastor does not learn in time what it uses"});
    }
    return held;
}

}  // namespace pastor
