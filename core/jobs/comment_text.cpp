#include "core/jobs/comment_text.hpp"

#include "core/base/random.hpp"
#include "core/base/redact.hpp"

namespace pastor {

std::string quoted_for_comment(std::string_view text, const StringMap& secrets) {
    constexpr std::size_t kMaxCommentChars = 4000;
    std::string safe = clip(printable(Redactor(secrets)(without_controls(text))), kMaxCommentChars);
    // A code block is inert on GitHub; the zero-width space is for whatever else reads comments.
    safe = replace_all(replace_all(replace_all(safe, "@", "@\u200b"), "<!--", "<!\u200b--"), "``",
                       "`\u200b`\u200b");
    return "```text\n" + safe + "\n```\n";
}

std::string new_comment_marker() { return "<!-- pastor " + random_hex(24) + " -->"; }

std::string code_for_comment(std::string_view text) {
    return fmt::format("`{}`",
                       replace_all(printable_line(clip(Redactor()(trim(text)), 300)), "`", "'"));
}

}  // namespace pastor
