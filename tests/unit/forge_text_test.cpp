#include "connectors/forge/ci_log.hpp"
#include "connectors/forge/intents.hpp"
#include "connectors/forge/pull_page.hpp"
#include "core/jobs/comment_text.hpp"
#include "core/tasks/commit_message.hpp"
#include "core/tasks/untrusted.hpp"
#include "tests/unit/support.hpp"

namespace pastor::test {

using Catch::Contains;

TEST_CASE("an agent's words read the same on a forge, and do nothing there") {
    for (const std::string live :
         {"@alice", "#12", "owner/app#12", "GH-12", "!12", "https://host/a", "www.host", "<img",
          "<!--", "[a](b)", "[a]: b", "&#64;a", "&commat;a", "/deploy", "[skip ci]", "[CI skip]"}) {
        INFO(live);
        const std::string text = fmt::format("fixes {0}\n{0}", live);
        CHECK(replace_all(defused(text), "\u200b", "") == text);
        for (const std::string& posted :
             {line_for_comment(text), prose_for_comment(text, {}), quoted_for_comment(text, {})}) {
            CHECK_THAT(posted, !Contains(live));
        }
    }
    const std::string plain = "# A heading\n- a[i - 1] < b && c/d, as `Optional[int]`: done!";
    CHECK(defused(plain) == plain);
    CHECK(prose_for_comment("bors r+\n.deploy", {}) == "> bors r+\n> .deploy\n");
    CHECK_THAT(quoted_for_comment("bors r+\n```\n.deploy", {}),
               !Contains("\nbors") && !Contains("\n.deploy") && !Contains("\n```\n\u200b"));
}

TEST_CASE("pastor knows its own comments, and not a quotation of one") {
    const std::string marker = new_comment_marker();
    CHECK(marker_in("Done.\r\n" + marker + "\r\n") == marker);
    CHECK_FALSE(marker_in("> Done.\n> " + marker + "\n\nNot yet"));
    CHECK_FALSE(marker_in(prose_for_comment(marker, {})));
}

TEST_CASE("a mention is a word of its own, outside quotations and code") {
    for (const char* text :
         {"@pastor", "Thanks, @Pastor: go on", "`a` @pastor `b`", "> no\r\n@pastor."}) {
        INFO(text);
        CHECK(connectors::mentions(text, "@pastor"));
        CHECK_FALSE(connectors::mentions(text, ""));
    }
    for (const char* text : {"me@pastor", "@pastors", "@pastor-bot", "@pastor/team", "> @pastor go",
                             "say `@pastor go`", "```\n@pastor\n```"}) {
        INFO(text);
        CHECK_FALSE(connectors::mentions(text, "@pastor"));
    }
}

TEST_CASE("a commit's message may close its own issue, and give no other order") {
    for (const char* message :
         {"Fixes #9", "Sum\n\n(closes: #70).", "resolved other/app#7", "Fix GH-9", "**Fixes** #9",
          "fixes https://host/owner/app/issues/9", "Fixes http://host:3000/o/a/issues/9",
          "Closes #7, closes #8", "Tidy [skip ci]"}) {
        INFO(message);
        CHECK(command_in(message, 7));
    }
    for (const char* message :
         {"Fixes #7.", "Fix the sum, as in #9", "Fix @cache", "prefix #9", "Fix it!"}) {
        INFO(message);
        CHECK_FALSE(command_in(message, 7));
    }
}

TEST_CASE("the proof is replaced where it stands, and people's words stay") {
    const std::string first = connectors::with_proof("Mine", "| one |\n");
    const std::string edited = "Before\r\n" + first + "\r\nAfter";
    CHECK(connectors::with_proof(edited, "| two |\n") == replace_all(edited, "one", "two"));
    CHECK_THAT(connectors::with_proof("<!-- pastor proof -->\nMine", "| one |\n"),
               Contains("Mine"));
}

TEST_CASE("a log is cut to what comes before its error, with earlier errors") {
    std::string log = "\xef\xbb\xbf";
    const auto add = [&](const std::string& line) {
        log += "2027-01-01T00:00:00.1234567Z " + line + "\r\n";
    };
    add("\x1b[31;1mFAILED\x1b[0m test_sum");
    for (int line = 0; line < 100'000; ++line) {
        add(fmt::format("10%\rpassed {}", line));
    }
    add("token ghp_" + std::string(36, 'a') + "\x07");
    add("##[error]Process completed with exit code 1.");
    add("Cleaning up orphan processes");
    const std::string excerpt = connectors::excerpt_of_log(log);
    CHECK(excerpt.starts_with("FAILED test_sum\n[…]\npassed 999"));
    CHECK(excerpt.ends_with("exit code 1."));
    CHECK_THAT(excerpt, !Contains("ghp_a") && !Contains("\x07") && !Contains("10%"));
    CHECK(excerpt.size() < 1000);
    CHECK(connectors::excerpt_of_log("\x1b[").empty());
}

TEST_CASE("a failure is the base's only if it has no error of its own") {
    const char* on_base = "FAILED test_1 at a.py:12\n1 failed in 3.20s";
    CHECK(connectors::fails_alike("FAILED test_1 at a.py:140\nok\n1 failed in 11.02s", on_base));
    CHECK(connectors::fails_alike("", on_base));
    CHECK_FALSE(connectors::fails_alike("a.sh: no shell is named", "b.sh: a quote is missing"));
    CHECK_FALSE(
        connectors::fails_alike("FAILED test_1 at a.py:12\nFAILED test_2 at a.py:20", on_base));
}

TEST_CASE("a log that is not UTF-8 gives a short excerpt too") {
    const std::string strays(100'000, '\x80');
    CHECK(first_chars(strays, 10).size() == 40);
    CHECK(last_chars(strays, 10).size() == 40);
    CHECK(connectors::excerpt_of_log(strays).size() < 5000);
}

TEST_CASE("a long line of mentions in code is read in one pass") {
    const std::string line = "`" + repeated("@pastor ", 100'000) + "` @pastor";
    CHECK(is_quick([&] { CHECK(connectors::mentions(line, "@pastor")); }));
}

}  // namespace pastor::test
