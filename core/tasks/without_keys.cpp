#include "core/tasks/without_keys.hpp"

#include "core/config/values.hpp"

namespace pastor {

bool could_be_a_key(std::string_view name, std::string_view value) {
    constexpr std::size_t kShortestKey = 8;
    const bool is_path = value.starts_with('/') || value.starts_with("~/");
    return may_hold_secret(name, value) || (!is_path && value.size() >= kShortestKey);
}

Plan without_keys(Plan plan, const StringMap* among) {
    for (auto& [name, value] : plan.env) {
        if ((among == nullptr || among->contains(name)) && could_be_a_key(name, value)) {
            value = kHiddenValue;
        }
    }
    plan.hosts_env.clear();
    return plan;
}

}  // namespace pastor
