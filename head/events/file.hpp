#pragma once

#include <deque>

#include "core/base/files.hpp"
#include "core/base/lines.hpp"
#include "core/store/store.hpp"

// events.jsonl is a copy of the latest events, for `tail -f`. The database has them all.
namespace pastor {

/// The file moves to `.1` at 10 MiB. A failure is only logged.
void append_events(const fs::path& file, const Strings& records);

/// Takes the text of pruned tasks out of the file and its `.1`, a piece at a time. Between two
/// pieces the file may grow, and move.
class EventFileEraser {
public:
    explicit EventFileEraser(const fs::path& file);

    /// False once there is no more to do. Throws if it cannot.
    bool erase_some(Store& store);

private:
    void finish_source();

    std::array<fs::path, 2> names_;
    fs::path draft_name_;
    std::deque<Fd> sources_;
    Fd draft_;
    LineBuffer lines_{std::numeric_limits<int>::max()};
    bool changed_ = false;
};

}  // namespace pastor
