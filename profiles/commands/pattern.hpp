#pragma once

#include "profiles/commands/act.hpp"
#include "profiles/commands/context.hpp"

namespace pastor {

/// The inside of a `Bash(…)` rule, as a test of one program start.
class CommandPattern {
public:
    explicit CommandPattern(std::string_view detail);

    /// Empty when a wildcard stands in the program's place.
    const std::string& program() const { return wanted_.program; }

    /// Why a guard, which sees only program starts, cannot hold all of this rule.
    const std::optional<std::string>& blind_spot() const { return blind_spot_; }

    /// `line` is the act's words as they were given, parted by spaces.
    bool matches(const Act& act, const std::string& line, const CommandContext& context) const;

private:
    bool operands_match(const Act& act, const CommandContext& context) const;

    /// The whole rule, as a wildcard pattern over a line.
    std::string text_;
    Act wanted_;
    bool open_ended_ = false;
    std::optional<std::string> blind_spot_;
};

}  // namespace pastor
