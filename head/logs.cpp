#include "head/logs.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include "core/base/time.hpp"

namespace pastor {

void log_line(std::string_view text) {
    const std::string line =
        fmt::format("{} {}\n", format_time(current_time()), printable_line(text));
    [[maybe_unused]] const auto written = ::write(STDERR_FILENO, line.data(), line.size());
}

void append_events(const fs::path& file, const Strings& records) {
    constexpr off_t kRotateAt = 10 << 20;
    if (records.empty()) {
        return;
    }
    try {
        const Fd log = open_file(file, O_WRONLY | O_CREAT | O_APPEND);
        write_all(log.get(), join(records, ""));
        if (::lseek(log.get(), 0, SEEK_CUR) >= kRotateAt) {
            fs::rename(file, file.string() + ".1");
        }
    } catch (const std::exception& failure) {
        log_line(fmt::format("{}: {}", file.string(), failure.what()));
    }
}

}  // namespace pastor
