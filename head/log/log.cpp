#include "head/log/log.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include "core/base/json.hpp"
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

void rewrite_events(const fs::path& file,
                    const std::function<std::string(const std::string&)>& change) {
    for (const fs::path& path : {file, fs::path(file.string() + ".1")}) {
        const std::string before = read_file(path, std::numeric_limits<int>::max()).value_or("");
        std::string after;
        for (const std::string& line : split(before, '\n')) {
            // A record that a crash cut short cannot be judged, and the database has it whole.
            if (Json::accept(line)) {
                after += change(line + "\n");
            }
        }
        if (after != before) {
            replace_file(path, after);
        }
    }
}

}  // namespace pastor
