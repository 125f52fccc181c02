#pragma once

#include "core/config/config.hpp"

namespace pastor {

/// Allow and deny lists being merged. Nothing here removes a deny.
struct Lists {
    Rules allow;
    Rules deny;

    /// A pattern keeps the origin that it first came with, and a denied one leaves `allow`.
    void add(const Rules& more_allow, const Rules& more_deny);
    void add(const Layer& layer, const std::string& from);

    bool operator==(const Lists&) const = default;
};
PASTOR_JSON(Lists);

Strings patterns_of(const Rules& rules);

/// The `Bash` of `Bash(git push:*)`.
std::string_view tool_of(std::string_view pattern);

/// The `git push:*` of `Bash(git push:*)`; empty for a bare tool.
std::string_view detail_of(std::string_view pattern);

}  // namespace pastor
