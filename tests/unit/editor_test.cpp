#include "core/config/editor.hpp"

#include "core/base/json.hpp"
#include "tests/unit/support.hpp"

namespace pastor {

TEST_CASE("a member is added and removed in each way that TOML can write members") {
    const auto [before, after] = GENERATE(table<std::string, std::string>({
        {"", "machines = { \"x.1\" = 3 }\n"},
        {"machines = {}\n", "machines = { \"x.1\" = 3 }\n"},
        {"machines = {a=1} # é, }\n", "machines = {\"x.1\" = 3 } # é, }\n"},
        {"machines = { 'é' = 2, a = 1 }\n", "machines = { 'é' = 2, \"x.1\" = 3 }\n"},
        {"machines.a = 1\n# next\n", "machines.\"x.1\" = 3\n# next\n"},
        {"[flock.machines]\na = 1\n\n# next\n", "[flock.machines]\n\"x.1\" = 3\n\n# next\n"},
        {"[flock.env]\nA = ''\n", "machines = { \"x.1\" = 3 }\n[flock.env]\nA = ''\n"},
        {"[flock.machines.a]\nshare = 1\nmax = 2\n", "machines.\"x.1\" = 3\n"},
    }));
    const std::string opening = "[[flock]]\nname = 'f'\n";
    const Editor::Entry flock{"flock", "f"};
    Editor editor(opening + before);
    editor.set(flock, {"machines", "x.1"}, 3);
    editor.erase(flock, {"machines", "a"});
    CHECK(editor.text() == opening + after);
}

TEST_CASE("an entry in an inline list is left to the user") {
    Editor editor("machine = [{ name = 'a', local = true }]");
    CHECK(test::code_thrown_by([&] { editor.erase({"machine", "a"}); }) == "config_error");
}

TEST_CASE("an entry that only its keys or its tables imply is left to the user") {
    Editor editor(GENERATE("[repos]\nr.path = 'a'\n", "[repos.r.env]\nA = 'b'\n"));
    CHECK(test::code_thrown_by([&] {
              editor.set({"repos", "r"}, {"path"}, "c");
          }) == "config_error");
}

TEST_CASE("a list of tables below an entry gets none of its keys, and goes with it") {
    const std::string list = "[[repos.r.list]]\na = 1\n";
    Editor editor("[repos.r]\n" + list + "[repos.s]\n" + list);
    editor.set({"repos", "r"}, {"path"}, "c");
    CHECK(editor.text() == "[repos.r]\npath = \"c\"\n" + list + "[repos.s]\n" + list);
    editor.erase({"repos", "r"});
    CHECK(editor.text() == "[repos.s]\n");
}

TEST_CASE("any key and any text are written as TOML") {
    Editor editor("[repos.r]\n");
    editor.set({"repos", "r"}, {"env"}, {{"", 1}, {"a b", "\x7f"}, {"c_d-1", 2}});
    CHECK(editor.text() == "[repos.r]\nenv = { \"\" = 1, \"a b\" = \"\\u007f\", c_d-1 = 2 }\n");
}

TEST_CASE("an entry of many lines is erased in one pass") {
    Editor editor("[repos.r]\ncopy = [" + test::repeated("\n", 100'000) + "]\n[repos.s]\n");
    CHECK(test::is_quick([&] { editor.erase({"repos", "r"}); }));
    CHECK(editor.text() == "[repos.s]\n");
}

}  // namespace pastor
