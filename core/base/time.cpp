#include "core/base/time.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>
#include <ctime>

namespace pastor {
namespace {

struct Unit {
    char letter;
    Seconds length;
};
constexpr std::array<Unit, 4> kDurationUnits{
    {{'d', Seconds(86400)}, {'h', Seconds(3600)}, {'m', Seconds(60)}, {'s', Seconds(1)}}};
constexpr Seconds kLongest = std::chrono::years(100);

std::tm local_time_of(Time time) {
    const std::time_t seconds = std::chrono::system_clock::to_time_t(time);
    std::tm local{};
    ::localtime_r(&seconds, &local);
    return local;
}

}  // namespace

Time current_time() {
    return std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now());
}

std::optional<Seconds> parse_duration(std::string_view text) {
    Seconds total{0};
    const auto* unit = kDurationUnits.begin();
    const char* const end = text.data() + text.size();
    const char* at = text.data();
    do {
        std::uint32_t count = 0;
        const auto number = std::from_chars(at, end, count);
        if (number.ec != std::errc() || number.ptr == end) {
            return std::nullopt;
        }
        unit = std::find_if(unit, kDurationUnits.end(),
                            [&](Unit u) { return u.letter == *number.ptr; });
        if (unit == kDurationUnits.end()) {
            return std::nullopt;
        }
        total += count * (unit++)->length;
        at = number.ptr + 1;
    } while (at != end);
    return total <= kLongest ? std::optional(total) : std::nullopt;
}

std::string format_duration(Seconds duration) {
    std::string text;
    for (const Unit unit : kDurationUnits) {
        if (duration >= unit.length) {
            text += fmt::format("{}{}", duration / unit.length, unit.letter);
            duration %= unit.length;
        }
    }
    return text.empty() ? "0s" : text;
}

std::string format_age(Seconds age) {
    const std::string exact = format_duration(age);
    return exact.substr(0, exact.find_first_of("dhms") + 1);
}

std::string local_date(Time time) {
    const std::tm day = local_time_of(time);
    return fmt::format("{}-{:02}-{:02}", day.tm_year + 1900, day.tm_mon + 1, day.tm_mday);
}

Time next_local_midnight(Time time) { return next_local_time(time, TimeOfDay(0)); }

std::optional<TimeOfDay> parse_time_of_day(const std::string& text) {
    std::tm parts{};
    const char* rest = ::strptime(text.c_str(), " %H:%M ", &parts);
    if (rest == nullptr || *rest != '\0') {
        return std::nullopt;
    }
    return std::chrono::hours(parts.tm_hour) + TimeOfDay(parts.tm_min);
}

Time next_local_time(Time time, TimeOfDay shown) {
    const auto in_days = [&](int days) {
        std::tm day = local_time_of(time);
        day.tm_mday += days;
        day.tm_hour = day.tm_sec = 0;
        day.tm_min = static_cast<int>(shown.count());
        day.tm_isdst = -1;
        return Time(Seconds(std::mktime(&day)));
    };
    const Time today = in_days(0);
    return today > time ? today : in_days(1);
}

std::optional<Time> parse_time(const std::string& text) {
    std::tm parts{};
    const char* rest = ::strptime(text.c_str(), "%Y-%m-%dT%H:%M:%S", &parts);
    if (rest == nullptr ||
        ::strptime(rest + std::strspn(rest, ".0123456789"), "%z", &parts) == nullptr) {
        return std::nullopt;
    }
    const long offset = parts.tm_gmtoff;
    return Time(Seconds(::timegm(&parts) - offset));
}

std::string format_time(Time time) {
    const std::time_t seconds = std::chrono::system_clock::to_time_t(time);
    std::tm parts{};
    gmtime_r(&seconds, &parts);
    std::array<char, 32> text{};
    return {text.data(), std::strftime(text.data(), text.size(), "%FT%TZ", &parts)};
}

}  // namespace pastor
