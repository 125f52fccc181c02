#pragma once

#include "core/base/redact.hpp"
#include "runner/workspace/view.hpp"

namespace pastor {

/// A collected change, for a person to read. All of it is redacted.
struct Diff {
    std::string stat;
    std::string patch;
    /// Its commits have something that was redacted, or too much to check.
    bool has_secrets = false;
};

/// From the base to the tip of pastor's own repository.
Diff make_diff(const View& view, const Redactor& redactor);

/// From the base to a tree of the view's own, with no look at the commits in between.
Diff make_diff_to_tree(const View& view, const Redactor& redactor, const std::string& tree);

}  // namespace pastor
