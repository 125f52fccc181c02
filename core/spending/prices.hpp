#pragma once

#include <map>
#include <string_view>

#include "core/spending/usage.hpp"

namespace pastor {

/// US dollars for a million tokens.
struct Price {
    double input = 0;
    double output = 0;
    double cache_read = 0;
    double cache_write = 0;
};
PASTOR_JSON(Price);

/// By a model's name, or by its beginning and a `*`.
using Prices = std::map<std::string, Price>;

/// Also finds "vendor/name-20250101" under "name". Null if there is none.
const Price* price_of(const Prices& prices, std::string_view model);

/// What a model with no price is counted at: that of the dearest in general use.
constexpr Price kUnknownPrice{10, 50, 1, 12.5};
Price price_or_dearest(const Prices& prices, std::string_view model);

/// `usage` with its cost filled in or, where neither it nor `prices` has one, its unpriced tokens.
/// Those of its cache writes that last an hour cost twice the input price.
Usage priced(Usage usage, const Prices& prices, std::string_view model,
             std::int64_t one_hour_writes = 0);

}  // namespace pastor
