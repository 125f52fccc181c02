#pragma once

#include "core/base/time.hpp"
#include "core/config/config.hpp"
#include "core/tasks/setup.hpp"

namespace pastor {

/// Why nothing starts on an account for now.
struct Hold {
    enum class Cause { limit, login };

    Cause cause = Cause::limit;
    Time until;
    std::string why;
    /// The models that met the limit, with "" for the agent's own choice. A fallback may be any
    /// other.
    Strings models = {};
};
constexpr auto names(Hold::Cause) { return std::array{"limit", "login"}; }
PASTOR_JSON(Hold);

/// What keeps models from being used.
struct Accounts {
    /// By account.
    std::map<std::string, Hold> holds;
    /// The head's date, as "2026-01-31", and the dollars counted on it by flock and by provider.
    std::string today;
    std::map<std::string, double> of_flock;
    std::map<std::string, double> of_provider;

    /// The tightest of the daily budgets that a task is under, and what is left of it.
    struct Daily {
        std::string name;
        double left = 0;

        bool used_up() const { return uses_up(0, left); }
    };
    std::optional<Daily> daily(const Config& config, const std::string& flock,
                               const std::optional<std::string>& provider) const;
};

/// Who pays for a setup's model, and shares its limits: the provider, else the agent's `account`,
/// else that agent's login on that machine, as "claude@desk".
std::string account_of(const Setup& setup, const std::string& machine);

}  // namespace pastor
