#pragma once

#include <set>

#include "core/base/time.hpp"
#include "core/policy/mode.hpp"

namespace pastor {

enum class Approvals { risky, all, refuse, automatic };
constexpr auto names(Approvals) { return std::array{"risky", "all", "refuse", "auto"}; }

/// What becomes of an agent's task on a machine that cannot run the guard.
enum class GuardPolicy { automatic, required };
constexpr auto names(GuardPolicy) { return std::array{"auto", "required"}; }

/// How closely a task is watched, and when a person is asked. Layers only add to it.
struct Oversight {
    /// Every value that a layer gave. With both `all` and `refuse`, a person is asked about what
    /// is allowed, and the rest is refused.
    std::set<Approvals> approvals;
    std::optional<Seconds> approval_timeout;
    bool guard_required = false;

    bool asks_about_all() const { return approvals.contains(Approvals::all); }
    /// A model answers only if no layer wants a person to.
    bool asks_a_model() const { return approvals == std::set{Approvals::automatic}; }
    /// The risky list is for a person, so it holds in every mode once a model answers.
    bool has_risky_list(const std::optional<Mode>& mode) const {
        return mode != Mode::full || asks_a_model();
    }
    /// Whether what is risky or not allowed is refused without asking. `mode` is the profile's.
    bool refuses(const std::optional<Mode>& mode) const {
        return approvals.empty() ? mode.has_value() : approvals.contains(Approvals::refuse);
    }
    bool may_ask(const std::optional<Mode>& mode) const {
        return asks_about_all() || !refuses(mode);
    }
    /// How long a request waits for its answer.
    Seconds timeout() const { return approval_timeout.value_or(std::chrono::hours(12)); }
    /// Those of `approvals` that decide, or else what applies without any.
    std::set<Approvals> in_force(const std::optional<Mode>& mode) const;
    /// "risky", "auto", "all", "refuse" or "all, refuse".
    std::string approvals_name(const std::optional<Mode>& mode) const;

    bool operator==(const Oversight&) const = default;
};

}  // namespace pastor
