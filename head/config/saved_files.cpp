#include "head/config/saved_files.hpp"

#include <sys/stat.h>

namespace pastor {
namespace {

using Clock = SavedFiles::Clock;

/// For a file that may be in the middle of a script, and for one that is probably complete.
constexpr std::chrono::milliseconds kLongQuiet{2000};
constexpr std::chrono::milliseconds kShortQuiet{200};

struct Stamp {
    std::uint64_t inode = 0;
    Clock::time_point changed = Clock::time_point::max();
};

/// A missing file changed when its folder did.
Stamp stamp_of(const fs::path& file) {
    for (fs::path path = file; path.has_relative_path(); path = path.parent_path()) {
        if (struct stat facts{}; ::stat(path.c_str(), &facts) == 0) {
            return {path == file ? facts.st_ino : 0,
                    Clock::time_point(Seconds(facts.st_mtim.tv_sec) +
                                      std::chrono::nanoseconds(facts.st_mtim.tv_nsec))};
        }
    }
    return {};
}

int occurrences(std::string_view part, std::string_view text) {
    int count = 0;
    for (auto at = text.find(part); at != std::string_view::npos;
         at = text.find(part, at + part.size())) {
        ++count;
    }
    return count;
}

/// Files are written from the top, so what is half saved lacks the end.
Clock::duration quiet_needed(const std::string& whole, const ConfigFile& edit, bool in_place) {
    const bool writers_unknown = edit.writers == ConfigFile::Writers::unknown;
    // By its count, since a last line such as `]` may also stand further up.
    if (const std::string_view end = last_lines(trim(whole), 1);
        end.empty() || occurrences(end, edit.text) >= occurrences(end, whole)) {
        return writers_unknown ? kShortQuiet : Clock::duration{};
    }
    return in_place || writers_unknown || whole.starts_with(edit.text) ? kLongQuiet : kShortQuiet;
}

}  // namespace

std::string SavedFiles::read(const fs::path& file, Problems& problems) {
    const auto known = entries_.find(file);
    Problems found;
    const ConfigFile now =
        look_at_config_file(file, found, known != entries_.end() ? &known->second.whole : nullptr);
    const bool is_open = now.writers == ConfigFile::Writers::some;
    open_[file] = is_open;
    if (is_open && known == entries_.end()) {
        found.push_back(being_saved(file));
    }
    if (!found.empty()) {
        problems.insert(problems.end(), found.begin(), found.end());
        return "";
    }
    const Stamp stamp = stamp_of(file);
    if (known != entries_.end() && (is_open || now.text != known->second.whole)) {
        Entry& entry = known->second;
        if (is_open) {
            entry.held.reset();
            return entry.whole;
        }
        // A file's time may be another computer's, so it is believed only if it is past.
        const auto quiet = quiet_needed(entry.whole, now, stamp.inode == entry.inode);
        if (const bool is_past = stamp.changed <= now_(); is_past || entry.held != now.text) {
            entry.counts_at = std::min(stamp.changed, now_()) + quiet;
        }
        entry.held = now.text;
        if (now_() < entry.counts_at) {
            return entry.whole;
        }
    }
    entries_.insert_or_assign(file, Entry{now.text, stamp.inode});
    return now.text;
}

void SavedFiles::remember(const fs::path& file, std::string text) {
    entries_.insert_or_assign(file, Entry{std::move(text)});
}

bool SavedFiles::is_open(const fs::path& file) const {
    const auto found = open_.find(file);
    return found != open_.end() && found->second;
}

std::optional<Clock::duration> SavedFiles::time_to_settle() const {
    std::optional<Clock::duration> soonest;
    const auto now = now_();
    for (const auto& [file, entry] : entries_) {
        // Also one whose time has come since it was read.
        if (entry.held && entry.counts_at > now - kShortQuiet) {
            soonest = std::clamp<Clock::duration>(entry.counts_at - now, {},
                                                  soonest.value_or(kLongQuiet));
        }
    }
    return soonest;
}

}  // namespace pastor
