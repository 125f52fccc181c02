#pragma once

#include <string>

#include "core/base/json_fwd.hpp"

namespace pastor {

/// Where a setting's value came from.
struct SettingOrigin {
    enum class Source {
        built_in,
        /// The defaults, a flock, a machine or a pool.
        config,
        /// The task's flags, or its job.
        task,
        /// The router chose this model because the task's own was at a usage limit.
        fallback,
    };

    Source source = Source::built_in;
    /// For people, such as "flock main" or "defaults and task". Nothing is decided by it.
    std::string text = "built-in";

    static SettingOrigin fallback() { return {Source::fallback, "fallback"}; }

    /// Of a value to which `later` added as well.
    SettingOrigin and_also(const SettingOrigin& later) const;

    bool operator==(const SettingOrigin&) const = default;
};
/// As its text alone.
PASTOR_JSON(SettingOrigin);

}  // namespace pastor
