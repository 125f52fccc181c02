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

/// One line of `pastor doctor`.
struct Check {
    /// `absent` is for what is missing and needed by nothing.
    enum class Result { ok, absent, warning, problem, not_checked };

    std::string subject;
    Result result = Result::ok;
    std::string detail = {};
    std::string fix = {};

    /// From a sentence of the form "cause; mend", or else with `usual_fix`.
    static Check from_failure(std::string subject, Result result, const std::string& sentence,
                              std::string usual_fix = {});
};
constexpr auto names(Check::Result) {
    return std::array{"ok", "absent", "warning", "problem", "not checked"};
}
PASTOR_JSON(Check);

}  // namespace pastor
