#include "connectors/forge/ci_files.hpp"
#include "connectors/forge/ci_log.hpp"
#include "connectors/forge/intents.hpp"
#include "connectors/forge/pull_page.hpp"
#include "core/jobs/comment_text.hpp"
#include "core/tasks/commit_message.hpp"
#include "core/tasks/untrusted.hpp"
#include "tests/fuzz/checks.hpp"
#include "tests/fuzz/targets.hpp"

namespace pastor::fuzz {
namespace {

void ci_logs(std::string_view input) {
    const std::string excerpt = connectors::excerpt_of_log(input);
    const Strings lines = split(excerpt, '\n');
    require(printable(excerpt) == excerpt, "an excerpt holds no control character");
    require(lines.size() <= 71, "an excerpt has few lines");
    for (const std::string& line : lines) {
        // One character may be written as four escapes.
        require(line.size() <= std::size_t{300} * 16, "an excerpt has short lines");
    }
    require(connectors::fails_alike(excerpt, excerpt), "a failure is like itself");
    require(has_text(excerpt, "new") || !connectors::fails_alike(excerpt + "\nnew error", excerpt),
            "a new error is not the base's");
    require(connectors::is_ci_file(fmt::format(".github/{}", input)) &&
                connectors::is_ci_file(fmt::format("{}/Jenkinsfile", input)),
            "no path hides a CI file");
}

void require_inert(const std::string& posted) {
    require(printable(posted) == posted, "a post holds no control character");
    for (const char* live : {"@pastor", "#1", "!1", "gh-1", "://", "www.", "<!--", "<a", "](", "&#",
                             "[skip ci]", "\n/a"}) {
        require(!has_text(lower(posted), live), "a post does nothing on a forge");
    }
    require(!connectors::mentions(posted, "@pastor") && !marker_in(posted),
            "a post is no order to pastor");
}

void check_posts(std::string_view text) {
    const StringMap secrets{{"KEY", "hunter22"}};
    const std::string quoted = quoted_for_comment(text, secrets);
    const std::string prose = prose_for_comment(text, secrets);
    const std::string line = line_for_comment(text);
    const std::string code = code_for_comment(text);
    for (const std::string& posted : {quoted, prose, line}) {
        require_inert(posted);
    }
    require(!has_text(quoted + prose, "hunter22"), "a post holds no secret");
    require(quoted.find("``", 3) == quoted.size() - 4, "nothing ends a code block early");
    require(replace_all(prose, "\n> ", "").find('\n') == replace_all(prose, "\n> ", "").size() - 1,
            "nothing ends a quotation early");
    require(!contains(line + code, '\n') && std::count(code.begin(), code.end(), '`') == 2,
            "nothing ends a line or its code early");
    require(!is_utf8(text) ||
                replace_all(defused(text), "\u200b", "") == replace_all(text, "\u200b", ""),
            "defused text reads the same");
}

/// Comments, commit messages and the text of pull requests, in both directions.
void forge_text(std::string_view input) {
    const std::string text(input);
    check_posts(text);
    require(connectors::mentions("@pastor " + text, "@pastor"), "nothing undoes a mention");
    require(!connectors::mentions(text, "@pastor") || has_text(lower(text), "@pastor"),
            "a mention is in the text");
    require(command_in(text + "\nFixes #9", 7) && command_in("Fixes #9\n" + text, 7),
            "nothing hides a commit's order");
    const std::string proved = connectors::with_proof(text, "old");
    require(connectors::with_proof(proved, "new") == connectors::with_proof(text, "new"),
            "a new proof takes the place of the old");
}

}  // namespace

Targets forge_targets() {
    return {
        {"ci_logs",
         {ci_logs,
          {"\xef\xbb\xbf"
           "2026-01-02T03:04:05.6789012Z \033[31;1mFAIL\033[0m test_2 in "
           "0.3s\r\n10%\r99%\n##[endgroup]\n##[error]Process completed with exit code 1.\nclean-up",
           "panic: ghp_0123456789abcdefghij http://a:b@c\n" +
               replace_all(std::string(55, 'x'), "x", "x\n") + "Failure - Main"}}},
        {"forge_text",
         {forge_text,
          {"@Pastor see `@pastor` #1, GH-1 and [a](https://www.b) <a> &#64; hunter22\n/approve "
           "[skip ci]\n```\n~~~\n> c",
           "(Closes: #7). fixes http://h:3000/o/a/issues/9\n<!-- pastor proof -->\nx\n<!-- /pastor "
           "proof -->\n<!-- pastor 1 -->"}}}};
}

}  // namespace pastor::fuzz
