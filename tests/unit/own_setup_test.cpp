#include "agents/setup/front_matter.hpp"
#include "agents/setup/slash_command.hpp"
#include "tests/unit/support.hpp"

namespace pastor::test {

TEST_CASE("front matter keeps only the keys that are asked for, however the rest is written") {
    FrontMatter file(
        "\xEF\xBB\xBF---\r\n  hooks: early\r\ndescription: >\r\n  Two\r\n  lines\r\n\"hooks\": "
        "quoted\r\n"
        "<<: *merged\r\nname: a\rallowed-tools:\r\n- Bash\r\n---\r\nBody\r\n");
    CHECK(file.value("description") == "Two lines");
    CHECK(file.keep_only({"name", "description"}).size() == 4);
    CHECK(file.text() == "---\ndescription: >\n  Two\n  lines\nname: a\n---\nBody\n");

    // What only an agent would take for front matter comes after that of pastor's own.
    CHECK(FrontMatter("--- yaml\nhooks: x\n---\n").text().starts_with("---\n---\n--- yaml"));
}

TEST_CASE("a command's arguments fill its placeholders once, and nothing in it is run") {
    CHECK(expand_slash_command("Fix $1 in $2: $ARGUMENTS", "'$2 a' b", 1) ==
          "Fix $2 a in b: '$2 a' b");
    CHECK(expand_slash_command("$0 $ARGUMENTS[1] {{args}} costs $5", "a b", 0) ==
          "a b a b costs $5");
    CHECK(expand_slash_command("Review.\n", "the export", 1) == "Review.\n\nthe export");
    CHECK_THAT(expand_slash_command("See !`git diff`", "", 1),
               Catch::StartsWith("See !`git diff`\n\nWhere"));
    CHECK(code_thrown_by([] { expand_slash_command("$1 $1", std::string(3 << 20, 'a'), 1); }) ==
          "too_large");
}

TEST_CASE("a harmless word with no colon is no key of front matter") {
    FrontMatter file("---\nname\n  hooks: x\n---\n");
    CHECK(file.keep_only({"name"}) == Strings{"name"});
    CHECK(file.text() == "---\n---\n");
}

}  // namespace pastor::test
