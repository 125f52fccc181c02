#pragma once

#include "core/base/json_fwd.hpp"
#include "core/base/text.hpp"

namespace pastor {

/// A tool pattern and the layer that it came from, such as "flock sandbox".
struct Rule {
    std::string pattern;
    std::string from;
    /// The built-in deny of `rm -rf`, which does not cover the workspace and the temp folder.
    bool spares_workspace = false;

    bool operator==(const Rule&) const = default;
};
PASTOR_JSON(Rule);
using Rules = std::vector<Rule>;

/// Lists being merged. Nothing here removes a deny or an ask.
struct Lists {
    Rules allow;
    Rules deny;
    Rules ask = {};

    /// A pattern keeps the origin that it first came with, and a denied one leaves `allow`.
    void add(const Rules& more_allow, const Rules& more_deny, const Rules& more_ask = {});

    bool operator==(const Lists&) const = default;
};
PASTOR_JSON(Lists);

/// "Bash(gh:*) (from flock sandbox)".
std::string cite(const Rule& rule);

Strings patterns_of(const Rules& rules);

/// The `Bash` of `Bash(git push:*)`.
std::string_view tool_of(std::string_view pattern);

/// True of `Bash` and `Bash(*)`.
bool names_every_command(std::string_view pattern);

/// The `git push:*` of `Bash(git push:*)`; empty for a bare tool.
std::string_view detail_of(std::string_view pattern);

}  // namespace pastor
