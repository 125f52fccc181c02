#include "head/connectors/run_log.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <set>

#include "core/base/time.hpp"

namespace pastor {
namespace {

constexpr std::size_t kMaxLogBytes = 256 << 10;
constexpr std::size_t kKeptLogs = 20;

}  // namespace

void RunLog::open() {
    make_private_folder(folder_);
    const Time now = current_time();
    file_ = open_file(folder_ / fmt::format("{}.{:03}.log", format_time(now),
                                            now.time_since_epoch().count() % 1000),
                      O_WRONLY | O_CREAT | O_APPEND);
    std::set<fs::path> logs(fs::directory_iterator(folder_), {});
    for (; logs.size() > kKeptLogs; logs.erase(logs.begin())) {
        fs::remove(*logs.begin());
    }
}

void RunLog::add(std::string_view line) {
    if (written_ >= kMaxLogBytes) {
        return;
    }
    const std::string text = (printable(clean(line)) + "\n").substr(0, kMaxLogBytes - written_);
    written_ += text.size();
    if (folder_.empty()) {
        unwritten_ += text;
        return;
    }
    try {
        if (!file_) {
            open();
        }
        write_all(file_.get(), text);
    } catch (const std::exception&) {
        written_ = kMaxLogBytes;  // A run is worth more than its log.
    }
}

}  // namespace pastor
