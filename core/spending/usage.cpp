#include "core/spending/usage.hpp"

#include <array>

#include "core/base/json.hpp"

namespace pastor {
namespace {

constexpr std::array kCounts{
    &Usage::input_tokens,       &Usage::output_tokens, &Usage::cache_read_tokens,
    &Usage::cache_write_tokens, &Usage::turns,         &Usage::unpriced_tokens};

}  // namespace

PASTOR_JSON_WRITER(Usage, cost_usd, input_tokens, output_tokens, cache_read_tokens,
                   cache_write_tokens, turns, unpriced_tokens, unpriced_usd)

void from_json(const Json& json, Usage& value) {
    PASTOR_FOR_EACH(PASTOR_JSON_READ, cost_usd, input_tokens, output_tokens, cache_read_tokens,
                    cache_write_tokens, turns, unpriced_tokens)
    value.unpriced_usd = static_cast<double>(value.unpriced_tokens) / kUnpricedTokensPerDollar;
    read_field(json, "unpriced_usd", value.unpriced_usd);
}

Usage& Usage::operator+=(const Usage& more) {
    cost_usd += more.cost_usd;
    unpriced_usd += more.unpriced_usd;
    for (const auto count : kCounts) {
        this->*count += more.*count;
    }
    return *this;
}

Usage Usage::beyond(const Usage& earlier) const {
    Usage rest{std::max(0.0, cost_usd - earlier.cost_usd)};
    rest.unpriced_usd = std::max(0.0, unpriced_usd - earlier.unpriced_usd);
    for (const auto count : kCounts) {
        rest.*count = std::max<std::int64_t>(0, this->*count - earlier.*count);
    }
    return rest;
}

Usage Usage::within_reason() const {
    Usage cut{std::clamp(cost_usd, 0.0, 100'000.0)};
    cut.unpriced_usd = std::clamp(unpriced_usd, 0.0, 100'000.0);
    for (const auto count : kCounts) {
        cut.*count = std::clamp<std::int64_t>(this->*count, 0, 1'000'000'000);
    }
    return cut;
}

void Usage::take_back_unpriced(const Usage& report, const Usage& so_far) {
    if (report.unpriced_tokens < 0 && so_far.unpriced_tokens > 0) {
        unpriced_tokens = std::max(report.unpriced_tokens, -so_far.unpriced_tokens);
        unpriced_usd = so_far.unpriced_usd * (static_cast<double>(unpriced_tokens) /
                                              static_cast<double>(so_far.unpriced_tokens));
    }
}

std::string format_dollars(double dollars) {
    const std::string text =
        fmt::format("${:.{}f}", dollars, dollars > 0 && dollars < 0.01 ? 4 : 2);
    return text.substr(0, text.size() - (text.ends_with(".00") ? 3 : 0));
}

}  // namespace pastor
