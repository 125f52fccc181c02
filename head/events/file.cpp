#include "head/events/file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/json.hpp"
#include "head/events/log.hpp"
#include "head/log/log.hpp"

namespace pastor {
namespace {

constexpr std::size_t kErasedAtOnce = 256 << 10;

bool is_named(const Fd& file, const fs::path& name) {
    struct stat opened {};
    struct stat named {};
    return ::fstat(file.get(), &opened) == 0 && ::stat(name.c_str(), &named) == 0 &&
           opened.st_ino == named.st_ino;
}

std::string without_pruned_text(Store& store, std::string_view line) {
    Json record = Json::parse(line, nullptr, false);
    if (record.is_discarded()) {
        return "";  // A crash cut it short, so it cannot be judged. The database has it whole.
    }
    const Json& task = member(record, "task");
    if (task.is_null() || store.has_task(count_at(task, "id"))) {
        return fmt::format("{}\n", line);
    }
    erase_text(record);
    return json_line(record);
}

}  // namespace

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

EventFileEraser::EventFileEraser(const fs::path& file)
    : names_{file.string() + ".1", file}, draft_name_(file.string() + ".new") {
    for (const fs::path& name : names_) {
        if (fs::exists(name)) {
            sources_.push_back(open_file(name, O_RDONLY));
        }
    }
}

bool EventFileEraser::erase_some(Store& store) {
    if (sources_.empty()) {
        return false;
    }
    if (!draft_) {
        draft_ = open_file(draft_name_, O_WRONLY | O_CREAT | O_TRUNC);
    }
    std::string bytes(kErasedAtOnce, '\0');
    const ssize_t count = ::read(sources_.front().get(), bytes.data(), bytes.size());
    if (count < 0) {
        throw system_failure("read " + names_.back().string());
    }
    bytes.resize(count);
    lines_.append(bytes);
    std::string erased;
    while (const auto line = lines_.next()) {
        const std::string kept = without_pruned_text(store, *line);
        changed_ = changed_ || trim(kept) != *line;
        erased += kept;
    }
    write_all(draft_.get(), erased);
    if (bytes.size() < kErasedAtOnce) {
        finish_source();
    }
    return true;
}

/// In the same step as the last read, so that no record is added in between.
void EventFileEraser::finish_source() {
    for (const fs::path& name : names_) {
        if ((changed_ || !lines_.rest().empty()) && is_named(sources_.front(), name)) {
            fs::rename(draft_name_, name);
        }
    }
    fs::remove(draft_name_);
    sources_.pop_front();
    draft_ = Fd();
    lines_ = LineBuffer(std::numeric_limits<int>::max());
    changed_ = false;
}

}  // namespace pastor
