#include "profiles/sessions/usage_logs.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "core/base/json.hpp"
#include "core/base/lines.hpp"

namespace pastor {
namespace {

// The task can write this folder, so nothing in it is taken on trust.
constexpr int kMostEntries = 10'000;
constexpr std::size_t kMaxRecordBytes = 64 << 20;

}  // namespace

UsageLogs::UsageLogs(fs::path folder) : folder_(std::move(folder)) {
    for (const auto& file : logs_below(folder_)) {
        offsets_[file] = fs::file_size(file);
    }
}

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

void UsageLogs::read(std::string_view mark, const std::function<void(const Json&)>& record) {
    for (const auto& path : logs_below(folder_)) {
        const Fd file(::open(path.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
        std::uintmax_t& offset = offsets_[path];
        ::lseek(file.get(), static_cast<off_t>(offset), SEEK_SET);
        LineBuffer lines(kMaxRecordBytes);
        for (std::string bytes; !(bytes = read_some(file.get())).empty();) {
            lines.append(bytes);
            while (const auto line = lines.next()) {
                offset += line->size() + 1;
                if (line->find(mark) != std::string_view::npos) {
                    record(parse_json(*line));
                }
            }
        }
    }
}

}  // namespace pastor
