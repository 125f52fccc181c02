#pragma once

#include <vector>

#include "core/spending/prices.hpp"

namespace pastor {

/// What one reply says that it has used, in any of the three APIs. A stream says it several times,
/// with figures that grow.
class ReplyUsage {
public:
    /// Takes a `usage` object, or Gemini's `usageMetadata`.
    void read(const Json& usage);

    /// Raises the figures to an estimate of what the reply did not state.
    void assume_at_least(const Usage& estimate);

    /// All of it so far, with its price. `model` is the one that answered.
    Usage total(const Prices& prices, std::string_view model) const;

private:
    /// One pass of one model.
    struct Pass {
        Usage tokens;
        std::int64_t one_hour_writes = 0;
        /// Empty for the model that answered.
        std::string model = {};

        static Pass in(const Json& usage);
        void raise_to(const Pass& other);
    };

    void read_iterations(const Json& iterations);

    Pass answer_;
    /// An advisor's passes and compactions, which the reply's own figures leave out.
    std::vector<Pass> others_;
    /// The whole cost, where the provider states it; else a fee on top of the list price.
    double stated_cost_ = 0;
    double fee_ = 0;
};

}  // namespace pastor
