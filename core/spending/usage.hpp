#pragma once

#include <cstdint>
#include <string>

#include "core/base/json_fwd.hpp"

namespace pastor {

/// The rate at which 1.0.0 counted tokens with no known price, in its records and its keepers.
constexpr std::int64_t kUnpricedTokensPerDollar = 200'000;

struct Usage {
    /// Of the replies whose price is known.
    double cost_usd = 0;
    /// Not counting those read from or written to the cache.
    std::int64_t input_tokens = 0;
    std::int64_t output_tokens = 0;
    std::int64_t cache_read_tokens = 0;
    std::int64_t cache_write_tokens = 0;
    /// Replies of a model.
    std::int64_t turns = 0;
    /// The tokens that `cost_usd` leaves out, and what they count for against a budget.
    std::int64_t unpriced_tokens = 0;
    double unpriced_usd = 0;

    /// Without cache reads, which repeat the whole conversation at every turn.
    std::int64_t tokens() const { return input_tokens + output_tokens + cache_write_tokens; }
    /// What counts against a budget.
    double dollars() const { return cost_usd + unpriced_usd; }

    Usage& operator+=(const Usage& more);
    /// What this has beyond `earlier`; no figure is below zero.
    Usage beyond(const Usage& earlier) const;
    /// Cut to what one reply could use, for figures from a machine or a provider.
    Usage within_reason() const;

    /// Takes back as much of `so_far`'s unpriced tokens as `report` has put a price on.
    void take_back_unpriced(const Usage& report, const Usage& so_far);

    bool operator==(const Usage&) const = default;
};
PASTOR_JSON(Usage);

/// "$10", "$0.25" or "$0.0042".
std::string format_dollars(double dollars);

}  // namespace pastor
