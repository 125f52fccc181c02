#pragma once

#include <set>

#include "runner/guard/guard.hpp"
#include "runner/walls/error_lines.hpp"
#include "runner/walls/layout.hpp"

namespace pastor {

/// Names the config key behind a write or a signature that a round's walls have refused.
///
/// The kernel tells nobody but the writer, and to stop each write for a look would slow them all.
/// So this reads the errors that the task prints, and speaks only where the path is behind a wall
/// and the user could have written it by hand. Each hint is given once.
class Hints {
public:
    /// `guard` may be null.
    Hints(const Plan& plan, const RoundContext& context, const Guard* guard);

    /// For the next bytes of a terminal, or of an agent's events.
    Strings on_output(std::string_view bytes);

    /// For whole lines, of text or of JSON.
    Strings about(std::string_view lines);

private:
    void read_text(std::string_view text, Strings& hints);
    std::optional<std::string> hint_for(const FileError& error) const;
    std::optional<std::string> hint_for_signing(std::string_view line) const;
    std::optional<std::string> why_not_writable(const fs::path& path) const;
    std::optional<std::string> why_read_only(const fs::path& path, int error) const;
    std::optional<fs::path> locate(const std::string& printed) const;

    const Plan& plan_;
    const RoundContext& context_;
    const Guard* guard_;
    Layout layout_;
    Strings no_touch_;
    std::string unfinished_;
    /// The end of the text that has been read.
    std::string before_;
    std::set<std::string> given_;
};

}  // namespace pastor
