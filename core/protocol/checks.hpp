#pragma once

#include <cstdint>
#include <string>

#include "core/base/json_fwd.hpp"
#include "core/base/names.hpp"

namespace pastor {

/// A disk with less is too full to keep the record of a round.
constexpr std::int64_t kFullDiskBytes = 1 << 20;

/// What a machine has free, in bytes: on the disk of its home folder, and of its memory.
struct Room {
    std::int64_t disk = 0;
    std::int64_t memory = 0;
};
PASTOR_JSON(Room);

/// What is wrong, and what to do about it.
struct Diagnosis {
    std::string cause;
    std::string fix;

    std::string text() const { return cause + "; " + fix; }
};

/// One line of `pastor doctor`.
struct Check {
    /// `absent` is for what is missing and needed by nothing.
    enum class Result { ok, absent, warning, problem, not_checked };

    std::string subject;
    Result result = Result::ok;
    std::string detail = {};
    std::string fix = {};

    /// Lays out an error that is only known as text, such as a connector's or a stored one. What
    /// follows its first "; " is shown as the fix, or else `usual_fix` is.
    static Check from_failure(std::string subject, Result result, const std::string& sentence,
                              std::string usual_fix = {});
};
constexpr auto names(Check::Result) {
    return std::array{"ok", "absent", "warning", "problem", "not checked"};
}
PASTOR_JSON(Check);

}  // namespace pastor
