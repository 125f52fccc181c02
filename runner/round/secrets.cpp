#include "runner/round/secrets.hpp"

#include "core/base/process.hpp"
#include "core/config/values.hpp"

namespace pastor {
namespace {

constexpr std::size_t kShortestWorthHiding = 6;

}  // namespace

bool is_worth_hiding(std::string_view value) {
    std::error_code ignored;
    return value.size() >= kShortestWorthHiding &&
           !(value.starts_with('/') && fs::exists(fs::path(value).parent_path(), ignored) &&
             contains(value.substr(1), '/')) &&
           !contains(std::array{"enabled", "disabled", "default"}, lower(value));
}

StringMap withhold_secrets(StringMap& environment, const Plan& plan) {
    const Adapter& adapter = adapter_for(plan.hosts_kind.empty() ? plan.kind : plan.hosts_kind);
    const std::string home = variable(environment, "HOME");
    StringMap whole = environment;
    for (const auto& [name, value] : plan.env) {
        whole[name] = expand_home(value, home);
    }
    StringMap agents = whole;
    for (const auto& [name, value] : plan.hosts_env) {
        agents[name] = expand_home(value, home);
    }
    const Strings& for_setup = plan.preparation.repo.setup_env;
    StringMap secrets;
    for (const auto& source : {environment, adapter.stored_variables(agents), agents}) {
        for (const auto& [name, value] : source) {
            if ((may_hold_secret(name, value) || contains(plan.pass_env, name) ||
                 contains(for_setup, name)) &&
                is_worth_hiding(value)) {
                secrets[name] += value + "\n";
            }
        }
    }
    if (plan.api) {
        secrets["gateway token"] = plan.token;
    }
    environment = whole;
    std::erase_if(environment, [&](const auto& entry) {
        const auto& [name, value] = entry;
        const bool is_passed = contains(
            plan.containment.enclosed() ? plan.containment.sandbox.env : plan.pass_env, name);
        return !plan.env.contains(name) &&
               (is_withheld(name, value, plan, whole) || (contains(for_setup, name) && !is_passed));
    });
    return secrets;
}

}  // namespace pastor
