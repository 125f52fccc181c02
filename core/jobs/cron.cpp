#include "core/jobs/cron.hpp"

#include <date/tz.h>

#include <charconv>
#include <filesystem>

#include "core/base/error.hpp"
#include "core/base/process.hpp"

namespace pastor {
namespace {

using std::chrono::days;
using std::chrono::sys_days;

/// The 29th of February can be eight years from the last.
constexpr int kLongestGapDays = 8 * 366 + 2;

struct Range {
    const char* what;
    int least;
    int most;
    /// The names of its values from `least` on, each known by its first three letters too.
    std::string_view names = {};
};
constexpr Range kMinutes{"minute", 0, 59};
constexpr Range kHours{"hour", 0, 23};
constexpr Range kDays{"day", 1, 31};
constexpr Range kMonths{
    "month", 1, 12,
    "january february march april may june july august september october november december"};
constexpr Range kWeekdays{"weekday", 0, 7,
                          "sunday monday tuesday wednesday thursday friday saturday"};

const StringMap& shorthands() {
    static const StringMap known{{"@hourly", "0 * * * *"},   {"@daily", "0 0 * * *"},
                                 {"@midnight", "0 0 * * *"}, {"@weekly", "0 0 * * 0"},
                                 {"@monthly", "0 0 1 * *"},  {"@yearly", "0 0 1 1 *"}};
    return known;
}

int value_of(std::string_view text, const Range& range) {
    int value = range.least;
    for (const auto& name : split(range.names, ' ')) {
        if (text == name || text == name.substr(0, 3)) {
            return value;
        }
        ++value;
    }
    const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (failure != std::errc() || end != text.data() + text.size() || value < range.least ||
        value > range.most) {
        throw Error("config_error", "\"{}\" is not a {} from {} to {}", clip(text, 20), range.what,
                    range.least, range.most);
    }
    return value;
}

std::bitset<60> read_field(const std::string& field, const Range& range) {
    std::bitset<60> chosen;
    for (const std::string_view term : split(field, ',')) {
        const auto slash = term.find('/');
        const bool stepped = slash != std::string_view::npos;
        const int step = stepped ? value_of(term.substr(slash + 1), {"step", 1, range.most}) : 1;
        const std::string_view span = term.substr(0, slash);
        const auto dash = span.find('-');
        const int first = span == "*" ? range.least : value_of(span.substr(0, dash), range);
        int last = span == "*" || stepped ? range.most : first;
        if (dash != std::string_view::npos) {
            last = value_of(span.substr(dash + 1), range);
            last = last == 0 && first > 0 && &range == &kWeekdays ? 7 : last;  // "fri-sun"
        }
        if (last < first) {
            throw Error("config_error", "the range \"{}\" runs backwards", span);
        }
        for (int value = first; value <= last; value += step) {
            chosen.set(value);
        }
    }
    return chosen.any() ? chosen : throw Error("config_error", "it names no {}", range.what);
}

const date::time_zone* find_zone(std::string name) {
    name = name.empty() ? variable("TZ") : name;
    try {
        return name.empty() ? date::current_zone() : date::locate_zone(name);
    } catch (const std::exception&) {
        if (!std::filesystem::exists("/usr/share/zoneinfo/UTC")) {
            throw Error("unknown_timezone", "this system knows no time zones; install tzdata");
        }
        throw Error("unknown_timezone", "the time zone \"{}\" is not known", clip(name, 60));
    }
}

}  // namespace

Cron::Cron(std::string expression, const std::string& zone)
    : expression_(std::move(expression)), zone_(find_zone(zone)) {
    const std::string written = replace_all(lower(trim(expression_)), "\t", " ");
    const Strings fields =
        split(shorthands().contains(written) ? shorthands().at(written) : written, ' ');
    if (fields.size() != 5) {
        throw Error("config_error", "it has {} fields, not five", fields.size());
    }
    minutes_ = read_field(fields[0], kMinutes);
    hours_ = read_field(fields[1], kHours);
    days_ = read_field(fields[2], kDays);
    months_ = read_field(fields[3], kMonths);
    weekdays_ = read_field(fields[4], kWeekdays);
    weekdays_[0] = weekdays_[0] || weekdays_[7];
    either_day_ = !fields[2].starts_with('*') && !fields[4].starts_with('*');
    next_after(Time());  // Throws for a date that never comes.
}

std::string Cron::zone() const { return zone_->name(); }

bool Cron::matches(sys_days day) const {
    const std::chrono::year_month_day date(day);
    const bool by_date = days_[static_cast<unsigned>(date.day())];
    const bool by_weekday = weekdays_[std::chrono::weekday(day).c_encoding()];
    return months_[static_cast<unsigned>(date.month())] &&
           (either_day_ ? by_date || by_weekday : by_date && by_weekday);
}

Time Cron::next_after(Time time) const {
    const bool every_hour = hours_.count() == 24;
    // From the day before, which in some zones is still today.
    sys_days day = std::chrono::floor<days>(time) - days(1);
    for (int count = 0; count < kLongestGapDays; ++count, day += days(1)) {
        std::optional<Time> earliest;
        const auto offer = [&](date::sys_seconds moment) {
            earliest = moment > time ? std::min<Time>(moment, earliest.value_or(moment)) : earliest;
        };
        for (int minute = matches(day) ? 0 : 24 * 60; minute < 24 * 60; ++minute) {
            if (!hours_[minute / 60] || !minutes_[minute % 60]) {
                continue;
            }
            const date::local_seconds local(day.time_since_epoch() + std::chrono::minutes(minute));
            if (every_hour && zone_->get_info(local).result == date::local_info::nonexistent) {
                continue;
            }
            offer(zone_->to_sys(local, date::choose::earliest));
            if (every_hour) {
                offer(zone_->to_sys(local, date::choose::latest));
            }
        }
        if (earliest) {
            return *earliest;
        }
    }
    throw Error("config_error", "no such date ever comes");
}

}  // namespace pastor
