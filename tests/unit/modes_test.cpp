#include "profiles/modes/modes.hpp"

#include "profiles/modes/shell_words.hpp"
#include "tests/unit/support.hpp"

namespace pastor::test {

TEST_CASE("a command line is read as the shell would read it") {
    CHECK(plain_commands(R"(a 'b c'"d\"" e\ f 2>&1 | g HEAD~1 && h; i || j)") ==
          std::vector<Strings>{{"a", "b cd\"", "e f"}, {"g", "HEAD~1"}, {"h"}, {"i"}, {"j"}});
    for (const char* line :
         {"a $b", "a \"$(b)\"", "a `b`", "a > b", "a 2>&1b", "a < b", "a & b", "(a)", "a *",
          "a {b,c}", "a ~/b", "a b=~/c", "a 'b", "a # b", "a |& b", "a $'b'", "a >/dev/null/b"}) {
        INFO(line);
        CHECK(code_thrown_by([&] { plain_commands(line); }) == "usage_error");
    }
}

TEST_CASE("read-only mode passes only what is known to read the repo") {
    const TemporaryFolder home;
    const fs::path repo = home.path / "repo";
    fs::create_directories(repo / "sub");
    write_file(home.path / "secret", "");
    fs::create_directory_symlink(home.path, repo / "out");
    const Rules allow{
        {"Bash", ""}, {"Bash(git:*)", ""}, {"Bash(make test:*)", ""}, {"Bash(date)", ""}};
    const auto passes = [&](const char* line) {
        return !read_only_objection(line, {repo, repo}, allow);
    };

    for (const char* line :
         {"git log --format='%h %s' -n5 -- sub", "git -C . --no-pager diff -U10 a..b",
          "cd . && ls -la sub", "git fetch --no-tags origin pull/7/head:pr-7",
          "grep -rn 'a.*b' . | sort -u | head -20", "make test V=1", "date"}) {
        INFO(line);
        CHECK(passes(line));
    }
    for (const char* line : {"git diff --outp=x",
                             "git diff -pO/etc/passwd",
                             "git diff --ext-diff",
                             "git -C sub log",
                             "cd sub",
                             "git fetch --upload-pack=x origin",
                             "git fetch origin main:main",
                             "git fetch ../other",
                             "git fetch ext::x",
                             "git fetch out",
                             "git fetch --refmap=x origin",
                             "git branch new",
                             "git branch -D main",
                             "git remote add x y",
                             "git grep -Ox y",
                             "git checkout x",
                             "git",
                             "A=1 git log",
                             "cat out/secret",
                             "cat out/../out/secret/../secret ../secret",
                             "ls ..",
                             "grep -R x .",
                             "grep -f../secret x",
                             "sort -ox",
                             "wc --files0-from=x",
                             "ls; touch x",
                             "make install",
                             "make testx",
                             "make test ../secret",
                             "date -s x",
                             "'git log'",
                             "./git log"}) {
        INFO(line);
        CHECK_FALSE(passes(line));
    }
    CHECK(read_only_objection("ls", {repo, repo / "sub"}, allow));
}

TEST_CASE("workspace mode follows links before it lets a file be written") {
    const TemporaryFolder repo;
    fs::create_directory_symlink("/etc", repo.path / "out");
    fs::create_symlink("/etc/not-there-yet", repo.path / "dangling");
    const Bounds bounds{repo.path, repo.path};
    CHECK_FALSE(write_objection(Mode::workspace, "new/file", bounds));
    CHECK(write_objection(Mode::read_only, "new/file", bounds));
    for (const char* path : {"out/file", "dangling", "/etc/file", "~/file"}) {
        CHECK(write_objection(Mode::workspace, path, bounds));
    }
}

}  // namespace pastor::test
