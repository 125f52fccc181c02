#include "core/routing/accounts.hpp"

#include "core/base/json.hpp"

namespace pastor {

PASTOR_JSON_FIELDS(Hold, cause, until, why, models)

std::optional<Accounts::Daily> Accounts::daily(const Config& config, const std::string& flock,
                                               const std::optional<std::string>& provider) const {
    std::optional<Daily> tightest;
    const auto consider = [&](const char* kind, const std::string& name,
                              const std::optional<double>& budget, const auto& spent) {
        const double left = budget.value_or(0) - (spent.contains(name) ? spent.at(name) : 0);
        if (budget && (!tightest || left < tightest->left)) {
            tightest = {
                fmt::format("the daily_budget of {} {} ({})", kind, name, format_dollars(*budget)),
                left};
        }
    };
    if (const Flock* found = config.find_flock(flock)) {
        consider("flock", flock, found->daily_budget, of_flock);
    }
    if (const auto found = config.providers.find(provider.value_or(""));
        found != config.providers.end()) {
        consider("provider", found->first, found->second.daily_budget, of_provider);
    }
    return tightest;
}

std::string account_of(const Setup& setup, const std::string& machine) {
    return setup.provider.value_or(
        setup.account.value_or(fmt::format("{}@{}", setup.agent, machine)));
}

}  // namespace pastor
