#pragma once

#include <set>

#include "core/base/text.hpp"

namespace pastor {

/// What a command does, with its spelling taken away: `git -C . push origin -f` and
/// `git push --force origin` are the same act.
struct Act {
    struct Operand {
        /// `doubtful` follows an option that is not known, so it may be that option's value.
        enum class Role { firm, doubtful, value };
        std::string text;
        Role role;
    };

    std::string program;
    /// For git, what stands before the subcommand.
    Strings global_options;
    std::set<std::string> options;
    /// The subcommand comes first.
    std::vector<Operand> operands;
    bool any_order = false;

    /// Most programs also take an abbreviation of a long option.
    bool has(const std::string& option) const;
    /// The operands that are not known to be an option's value.
    Strings subjects() const;
};

/// From a program's bare name and its arguments.
Act act_of(const Strings& words);

/// The same for the words of a rule, where `-delete` is one option and not also six.
Act act_of_rule(const Strings& words);

}  // namespace pastor
