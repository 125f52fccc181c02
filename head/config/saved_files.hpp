#pragma once

#include <chrono>
#include <functional>
#include <map>

#include "core/config/load.hpp"

namespace pastor {

/// Reads the files that people edit while the head runs, and never gives one that is half saved.
///
/// The kernel says whether a program has a file open for writing. It cannot say that a program is
/// between two steps, as in `: >file; cat new >>file`. So an edit that looks cut short counts only
/// once the file has been left alone for a while. Until then its last whole text is given.
///
/// A head has one, through which its config, jobs and connectors all read.
class SavedFiles {
public:
    using Clock = std::chrono::system_clock;

    explicit SavedFiles(std::function<Clock::time_point()> now = Clock::now)
        : now_(std::move(now)) {}

    /// An absent file is an empty one. One that cannot be read, or that is being saved and has
    /// never been whole, adds to `problems`.
    std::string read(const fs::path& file, Problems& problems);

    /// Takes `text` as the file's last whole text.
    void remember(const fs::path& file, std::string text);

    /// Whether a program was still writing it at the last `read`.
    bool is_open(const fs::path& file) const;

    /// How long until a file that was held back should be read again.
    std::optional<Clock::duration> time_to_settle() const;

private:
    struct Entry {
        std::string whole;
        /// Zero if it is not known.
        std::uint64_t inode = 0;
        /// The edit that is held back, and when it will count.
        std::optional<std::string> held = {};
        Clock::time_point counts_at = {};
    };

    std::function<Clock::time_point()> now_;
    std::map<fs::path, Entry> entries_;
    std::map<fs::path, bool> open_;
};

}  // namespace pastor
