#include "core/policy/oversight.hpp"

#include "core/base/json.hpp"

namespace pastor {

PASTOR_JSON_FIELDS(Oversight, approvals, approval_timeout, guard_required)

void Oversight::add(const Layer& layer) {
    add(Oversight{layer.approvals ? std::set{*layer.approvals} : std::set<Approvals>{},
                  layer.approval_timeout, layer.guard == GuardPolicy::required});
}

void Oversight::add(const Oversight& other) {
    approvals.insert(other.approvals.begin(), other.approvals.end());
    if (other.approval_timeout) {
        approval_timeout =
            std::min(*other.approval_timeout, approval_timeout.value_or(Seconds::max()));
    }
    guard_required = guard_required || other.guard_required;
}

std::string Oversight::approvals_name(const std::optional<Mode>& mode) const {
    if (asks_about_all()) {
        return refuses(mode) ? "all, refuse" : "all";
    }
    return refuses(mode) ? "refuse" : asks_a_model() ? "auto" : "risky";
}

}  // namespace pastor
