#pragma once

#include <functional>
#include <map>

#include "core/base/files.hpp"
#include "core/base/json_fwd.hpp"

namespace pastor {

/// The plain `.jsonl` files in a folder that a task can write.
std::vector<fs::path> logs_below(const fs::path& folder);

/// Follows the logs in which an agent records each reply of its model, its subagents' included.
/// Codex and Gemini print their usage only at the very end, too late to stop them.
class UsageLogs {
public:
    /// What the logs below `folder`, and `also`, hold already is from earlier rounds.
    explicit UsageLogs(fs::path folder, fs::path also = {});

    /// Gives each new record that holds the text `mark`.
    void read(std::string_view mark, const std::function<void(const Json&)>& record);

private:
    /// Kept open, so that it is still followed if a command unlinks it.
    struct Log {
        Fd file;
        off_t offset = 0;
    };

    void open_new_logs();

    fs::path folder_;
    fs::path also_;
    std::map<ino_t, Log> logs_;
};

}  // namespace pastor
