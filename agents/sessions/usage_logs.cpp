#include "agents/sessions/usage_logs.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/json.hpp"
#include "core/base/lines.hpp"

namespace pastor {
namespace {

// The task can write this folder, so nothing in it is taken on trust.
constexpr int kMostEntries = 10'000;
constexpr std::size_t kMostLogs = 500;
constexpr std::size_t kMaxRecordBytes = 64 << 20;

}  // namespace

std::vector<fs::path> logs_below(const fs::path& folder) {
    std::vector<fs::path> found;
    std::error_code gone;
    int entries = 0;
    for (fs::recursive_directory_iterator entry(folder, gone), end; entry != end;
         entry.increment(gone)) {
        if (++entries > kMostEntries) {
            throw Error("too_large", "{} holds more than {} files", folder.string(), kMostEntries);
        }
        if (entry->path().extension() == ".jsonl" &&
            fs::is_regular_file(entry->symlink_status(gone))) {
            found.push_back(*entry);
        }
    }
    return found;
}

UsageLogs::UsageLogs(fs::path folder, fs::path also)
    : folder_(std::move(folder)), also_(std::move(also)) {
    open_new_logs();
    for (auto& [inode, log] : logs_) {
        log.offset = ::lseek(log.file.get(), 0, SEEK_END);
    }
}

void UsageLogs::open_new_logs() {
    auto paths = logs_below(folder_);
    paths.push_back(also_);
    for (const auto& path : paths) {
        Fd file(::open(path.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
        if (struct stat facts{}; ::fstat(file.get(), &facts) == 0 && S_ISREG(facts.st_mode)) {
            logs_.try_emplace(facts.st_ino, Log{std::move(file)});
        }
        if (logs_.size() > kMostLogs) {
            throw Error("too_large", "the agent has more than {} logs", kMostLogs);
        }
    }
}

void UsageLogs::read(std::string_view mark, const std::function<void(const Json&)>& record) {
    open_new_logs();
    for (auto& [inode, log] : logs_) {
        auto& [file, offset] = log;
        offset = ::lseek(file.get(), 0, SEEK_END) < offset ? 0 : offset;  // It has been cut short.
        ::lseek(file.get(), offset, SEEK_SET);
        LineBuffer lines(kMaxRecordBytes);
        for (std::string bytes; !(bytes = read_some(file.get())).empty();) {
            lines.append(bytes);
            while (const auto line = lines.next()) {
                offset += std::ssize(*line) + 1;
                if (line->find(mark) != std::string_view::npos) {
                    record(parse_json(*line));
                }
            }
        }
    }
}

}  // namespace pastor
