#include "core/tasks/without_keys.hpp"

#include "core/config/values.hpp"

namespace pastor {

Plan without_keys(Plan plan, const StringMap& configured) {
    for (auto& [name, value] : plan.env) {
        if (configured.contains(name) && could_be_a_key(name, value)) {
            value = kHiddenValue;
        }
    }
    plan.hosts_env.clear();
    return plan;
}

}  // namespace pastor
