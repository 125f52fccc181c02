#pragma once

#include "core/base/text.hpp"

namespace pastor {

/// A rule as a person typed or pasted it. An agent would quietly ignore a deny that is not spelt
/// just so, so a slip is either read as it was plainly meant, or is a flaw.
struct TypedRule {
    /// What it stands for. Several, for a list between one pair of brackets.
    Strings patterns;

    struct Flaw {
        /// Follows the rule in a sentence.
        std::string cause;
        std::string fix;
    };
    std::optional<Flaw> flaw = {};
};

TypedRule read_rule(std::string_view typed);

}  // namespace pastor
