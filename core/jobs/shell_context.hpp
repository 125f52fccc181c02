#pragma once

#include <optional>

#include "core/base/text.hpp"

namespace pastor {

/// Follows a shell script far enough to know how a variable must be written at the point reached.
/// If it is wrong, a reference is misquoted; no value is ever parsed because of it.
class ShellContext {
public:
    void read(std::string_view script);

    /// A reference to `variable` that yields exactly its value here. Throws an `Error` where the
    /// value would be run as code, or cannot be had.
    std::string reference(const std::string& variable);

private:
    enum class Quoting {
        none,
        single,
        double_quotes,
        comment,
        arithmetic,
        heredoc,
        literal_heredoc
    };

    struct Heredoc {
        std::string end;
        bool literal = false;
        bool is_code = false;
    };

    /// The script, or one substitution within it.
    struct Level {
        char closer = '\0';
        Quoting quoting = Quoting::none;
        /// The command so far, and the word being written.
        Strings words = {};
        std::optional<std::string> word = {};
        std::optional<Heredoc> heredoc = {};
        /// While one of these is open, a `)` is not the closer.
        int subshells = 0;
        int cases = 0;
        bool in_double_brackets = false;
    };

    bool take(std::string_view prefix);
    void step();
    void step_unquoted(Level& level);
    bool step_expansion();
    void begin_heredoc(Level& level);
    static void end_word(Level& level);
    static std::optional<std::string> hazard(const Level& level);

    std::string_view rest_;
    /// Whether the text so far ends in a `\` or a `$` that would act on what follows.
    bool dangling_ = false;
    std::vector<Level> levels_{Level{}};
};

}  // namespace pastor
