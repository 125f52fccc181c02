#include "core/jobs/comment_text.hpp"

#include "core/base/random.hpp"
#include "core/base/redact.hpp"
#include "core/jobs/template.hpp"
#include "core/tasks/untrusted.hpp"

namespace pastor {
namespace {

constexpr std::string_view kMarkerStart = "<!-- pastor ";

std::string cleaned(std::string_view text, const StringMap& secrets) {
    constexpr std::size_t kMaxCommentChars = 4000;
    return clip(printable(Redactor(secrets)(without_controls(text))), kMaxCommentChars);
}

/// Some bots obey whatever begins a line.
std::string indented(std::string_view text, const std::string& lead) {
    return lead + replace_all(text, "\n", "\n" + lead) + "\n";
}

}  // namespace

std::string quoted_for_comment(std::string_view text, const StringMap& secrets) {
    // A code block is inert on GitHub, but not to whatever else reads comments.
    const std::string safe = replace_all(defused(cleaned(text, secrets)), "``", "`\u200b`\u200b");
    return "```text\n" + indented(safe, "\u200b") + "```\n";
}

std::string prose_for_comment(std::string_view text, const StringMap& secrets) {
    return indented(defused(cleaned(text, secrets)), "> ");
}

std::string line_for_comment(std::string_view text) {
    return defused(printable_line(Redactor()(without_controls(first_line(text)))));
}

std::string new_comment_marker() { return fmt::format("{}{} -->", kMarkerStart, random_hex(24)); }

std::optional<std::string> marker_in(std::string_view comment) {
    for (const std::string& line : split(comment, '\n')) {
        if (line.starts_with(kMarkerStart)) {
            return std::string(trim(line));
        }
    }
    return std::nullopt;
}

std::string code_for_comment(std::string_view text) {
    return fmt::format("`{}`",
                       replace_all(printable_line(clip(Redactor()(trim(text)), 300)), "`", "'"));
}

}  // namespace pastor
