#pragma once

#include "runner/round/journal.hpp"

namespace pastor {

/// What a round with its own login has used, priced and journalled. With a provider it stays empty.
class UsageMeter {
public:
    UsageMeter(const Plan& plan, Journal& journal) : plan_(plan), journal_(journal) {}

    /// Returns `usage` with its price.
    Usage add(const std::string& model, const Usage& usage) {
        return plan_.api ? Usage{}
                         : record(model, priced(usage.within_reason(), plan_.prices, model));
    }

    void price_the_rest(const std::string& model, double dollars) {
        if (used_.unpriced_tokens > 0) {
            record(model, {.cost_usd = dollars,
                           .unpriced_tokens = -used_.unpriced_tokens,
                           .unpriced_usd = -used_.unpriced_usd});
        }
    }

    bool is_used_up() const { return plan_.allowance.reached_by(used_).has_value(); }

private:
    Usage record(const std::string& model, const Usage& usage) {
        used_ += usage;
        journal_.record(event::Spent{clip(model, 200), usage});
        return usage;
    }

    const Plan& plan_;
    Journal& journal_;
    Usage used_;
};

}  // namespace pastor
