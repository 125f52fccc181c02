#include "core/spending/prices.hpp"

#include <fnmatch.h>

#include "core/base/json.hpp"

namespace pastor {
namespace {

std::string plain_name(std::string_view model) {
    model.remove_prefix(model.rfind('/') + 1);
    std::string name(model.substr(0, model.find('[')));
    for (const char* dated :
         {"*-20[0-9][0-9][0-9][0-9][0-9][0-9]", "*-20[0-9][0-9]-[01]?-[0-3]?"}) {
        if (::fnmatch(dated, name.c_str(), 0) == 0) {
            name.erase(name.rfind("-20", name.size() - 9));
        }
    }
    return name;
}

}  // namespace

PASTOR_JSON_FIELDS(Price, input, output, cache_read, cache_write)

const Price* price_of(const Prices& prices, std::string_view model) {
    const std::string plain = plain_name(model);
    for (const std::string& name : {std::string(model), plain}) {
        if (const auto found = prices.find(name); found != prices.end()) {
            return &found->second;
        }
    }
    const Price* closest = nullptr;
    std::size_t longest = 0;
    for (const auto& [pattern, price] : prices) {
        const auto start = std::string_view(pattern).substr(0, pattern.size() - 1);
        if (pattern.ends_with('*') && pattern.size() > longest &&
            (model.starts_with(start) || plain.starts_with(start))) {
            closest = &price;
            longest = pattern.size();
        }
    }
    return closest;
}

Price price_or_dearest(const Prices& prices, std::string_view model) {
    const Price* price = price_of(prices, model);
    return price != nullptr ? *price : kUnknownPrice;
}

Usage priced(Usage usage, const Prices& prices, std::string_view model,
             std::int64_t one_hour_writes) {
    if (usage.cost_usd > 0 || usage.unpriced_tokens > 0) {
        return usage;
    }
    const Price price = price_or_dearest(prices, model);
    const auto cost = [](std::int64_t tokens, double rate) {
        return static_cast<double>(tokens) * rate / 1e6;
    };
    one_hour_writes = std::min(one_hour_writes, usage.cache_write_tokens);
    const double dollars = cost(usage.input_tokens, price.input) +
                           cost(usage.output_tokens, price.output) +
                           cost(usage.cache_read_tokens, price.cache_read) +
                           cost(usage.cache_write_tokens - one_hour_writes, price.cache_write) +
                           cost(one_hour_writes, std::max(2 * price.input, price.cache_write));
    if (price_of(prices, model) != nullptr) {
        usage.cost_usd = dollars;
    } else {
        usage.unpriced_tokens = usage.tokens() + usage.cache_read_tokens;
        usage.unpriced_usd = dollars;
    }
    return usage;
}

}  // namespace pastor
