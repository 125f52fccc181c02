#pragma once

#include <bitset>
#include <string>

#include "core/base/time.hpp"

namespace date {
class time_zone;
}

namespace pastor {

/// A five-field cron expression in a time zone.
///
/// A time that daylight saving skips is run at the moment of the change, and one that it repeats
/// is run once. An expression for every hour simply keeps its pace through both.
class Cron {
public:
    /// An empty `zone` is this computer's. Throws an `Error`, with the code `unknown_timezone` if
    /// the zone is at fault.
    Cron(std::string expression, const std::string& zone);

    Time next_after(Time time) const;

    const std::string& expression() const { return expression_; }
    std::string zone() const;

private:
    using Field = std::bitset<60>;

    bool matches(std::chrono::sys_days day) const;

    std::string expression_;
    const date::time_zone* zone_;
    Field minutes_, hours_, days_, months_, weekdays_;
    /// When both day fields are restricted, either one is enough.
    bool either_day_ = false;
};

}  // namespace pastor
