#include "head/log/log.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "core/base/time.hpp"

namespace pastor {

void log_line(std::string_view text) {
    const std::string line =
        fmt::format("{} {}\n", format_time(current_time()), printable_line(text));
    [[maybe_unused]] const auto written = ::write(STDERR_FILENO, line.data(), line.size());
}

void log_failure(const std::function<void()>& work) {
    try {
        work();
    } catch (const std::exception& failure) {
        log_line(failure.what());
    }
}

}  // namespace pastor
