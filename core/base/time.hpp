#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace pastor {

using Seconds = std::chrono::seconds;
using Time = std::chrono::sys_time<std::chrono::milliseconds>;

constexpr std::string_view kDurationHelp =
    R"(write a number and a unit (s, m, h or d), such as "90s" or "1h30m")";

Time current_time();

/// Reads "90s", "2h" or "1h30m", up to 100 years.
std::optional<Seconds> parse_duration(std::string_view text);

/// The exact duration, as `parse_duration` reads it.
std::string format_duration(Seconds duration);

/// The duration in its largest whole unit: "40s", "3m", "2h", "1d".
std::string format_age(Seconds age);

/// RFC 3339 in UTC, to the second.
std::string format_time(Time time);

/// The date on this computer, as "2026-01-31", and when the next one begins.
std::string local_date(Time time);
Time next_local_midnight(Time time);

/// Since midnight, on this computer's clock.
using TimeOfDay = std::chrono::minutes;
/// Reads "7:30" or "22:00".
std::optional<TimeOfDay> parse_time_of_day(const std::string& text);
/// When the clock next shows that, after `time`.
Time next_local_time(Time time, TimeOfDay shown);

/// Reads RFC 3339 with any offset; fractions of a second are dropped.
std::optional<Time> parse_time(const std::string& text);

inline Seconds seconds_between(Time earlier, Time later) {
    return std::max(Seconds(0), std::chrono::duration_cast<Seconds>(later - earlier));
}

}  // namespace pastor
