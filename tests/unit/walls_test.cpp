#include "core/base/process.hpp"
#include "runner/walls/error_lines.hpp"
#include "runner/walls/gpg_home.hpp"
#include "runner/walls/tool_folders.hpp"
#include "tests/unit/support.hpp"

namespace pastor::test {
namespace {

/// Not in /tmp, all of which a task may write.
struct ToolHome {
    explicit ToolHome(const Strings& programs) {
        fs::create_directories(repo / ".git");
        fs::create_directories(home / "bin");
        for (const auto& name : programs) {
            fs::create_symlink("/bin/sh", home / "bin" / name);
        }
    }
    ToolHome(const ToolHome&) = delete;
    ToolHome& operator=(const ToolHome&) = delete;
    ~ToolHome() { fs::remove_all(home); }

    bool grants(const char* path) const {
        const Strings granted = tool_folders(environment, repo);
        return std::any_of(granted.begin(), granted.end(),
                           [&](const std::string& root) { return lies_within(home / path, root); });
    }

    StringMap redirected(const Strings& writable = {}) const {
        StringMap changed = environment;
        redirect_tools(changed, repo, writable);
        return changed;
    }

    const fs::path home = "/var/tmp/pastor-unit-" + random_hex(12);
    const fs::path repo = home / "app";
    StringMap environment{{"HOME", home}, {"PATH", home / "bin"}};
};

}  // namespace

TEST_CASE("the tools that are there get their caches, and never their settings or programs") {
    const ToolHome tools({"sh", "cargo", "go", "npm", "bundle"});
    for (const char* cache : {".cargo/registry/x", ".cargo/.package-cache", "go/pkg/mod", ".npm/x",
                              ".bundle/cache/x", ".cache/x"}) {
        INFO(cache);
        CHECK(tools.grants(cache));
    }
    for (const char* closed : {".cargo/bin/x", ".cargo/config.toml", "go/bin/x",
                               ".local/share/pnpm/x", ".bundle/config", ".npmrc"}) {
        INFO(closed);
        CHECK_FALSE(tools.grants(closed));
    }
    CHECK_FALSE(fs::exists(tools.home / ".nuget"));
}

TEST_CASE(
    "a cache is where the user's variables and settings put it, and not where the repo's do") {
    ToolHome tools({"sh", "cargo", "go", "npm"});
    tools.environment["CARGO_HOME"] = tools.home / "rust";
    tools.environment["GOPATH"] = (tools.home / "first").string() + ":/second";
    write_file(tools.home / ".npmrc", "cache = \"~/node\"\n");
    write_file(tools.repo / ".npmrc", "store-dir=~/chosen\n");
    fs::create_directory(tools.home / "chosen");
    CHECK(tools.grants("rust/registry/x"));
    CHECK(tools.grants("first/pkg/mod"));
    CHECK(tools.grants("node/x"));
    CHECK_FALSE(tools.grants("chosen/x"));
}

TEST_CASE("a cache that holds the home or a folder of the PATH is not granted whole") {
    ToolHome tools({"sh", "pip"});
    fs::create_directories(tools.home / ".cache/env/bin");
    fs::create_directory_symlink(tools.home / "bin", tools.home / ".cache/planted");
    CHECK(tools.grants(".cache/env/bin/x"));
    CHECK_FALSE(tools.grants("bin/x"));

    tools.environment["PATH"] += ":" + (tools.home / ".cache/env/bin").string();
    tools.environment["PIP_CACHE_DIR"] = tools.home;
    CHECK_FALSE(tools.grants(".cache/env/bin/x"));
    CHECK_FALSE(tools.grants(".profile"));
    CHECK(tools.grants(".cache/pip/x"));
}

TEST_CASE("pnpm is told its usual store, unless someone has chosen another") {
    const ToolHome tools({"pnpm"});
    CHECK(variable(tools.redirected(), "npm_config_store_dir") ==
          tools.home / ".local/share/pnpm/store");
    write_file(tools.repo / "package-lock.json", "");
    CHECK(tools.redirected() == tools.environment);
    write_file(tools.repo / "pnpm-lock.yaml", "");
    CHECK(tools.redirected().contains("pnpm_config_store_dir"));
    write_file(tools.repo / ".npmrc", "store-dir=.store\n");
    CHECK(tools.redirected() == tools.environment);
}

TEST_CASE("a repo's Rust toolchain is installed beside the user's, which stay closed") {
    const ToolHome tools({"sh", "rustup"});
    fs::create_directories(tools.home / ".rustup/toolchains/stable/bin");
    write_file(tools.repo / "rust-toolchain.toml", "");
    CHECK(fs::exists(fs::path(variable(tools.redirected(), "RUSTUP_HOME")) /
                     "toolchains/stable/bin"));
    CHECK(tools.grants(".cache/pastor/rustup/toolchains/nightly"));
    CHECK_FALSE(tools.grants(".cache/pastor/rustup/toolchains/stable/bin/rustc"));
    CHECK(tools.redirected({"~/.rustup"}) == tools.environment);
}

TEST_CASE("the path is found in each usual wording of a file error") {
    const std::vector<std::pair<const char*, Strings>> lines{
        {"touch: cannot touch '/h/a b': Permission denied", {"/h/a b"}},
        {"mkdir: cannot create directory ‘/h/x’: Read-only file system", {"/h/x"}},
        {"mv: cannot move 'a' to '/h/b': Permission denied\r", {"a", "/h/b"}},
        {"rm: cannot remove 'x': Device or resource busy", {"x"}},
        {"/r/prompt: 1: cannot create /h/a b: Permission denied", {"/h/a b"}},
        {"/r/run.sh: line 3: ../x: Permission denied", {"../x"}},
        {"sed: couldn't open temporary file /h/sedX: Permission denied", {"/h/sedX"}},
        {"error: could not lock config file /h/.gitconfig: Permission denied", {"/h/.gitconfig"}},
        {"PermissionError: [Errno 13] Permission denied: '/h/x'", {"/h/x"}},
        {"npm error Error: EACCES: permission denied, mkdir '/h/x'", {"/h/x"}},
        {"go: could not create module cache: mkdir /h/go: permission denied", {"/h/go"}},
        {"java.io.FileNotFoundException: /h/x (Permission denied)", {"/h/x"}},
        {"java.nio.file.AccessDeniedException: /h/x", {"/h/x"}},
        {"Permission denied @ rb_sysopen - /h/x", {"/h/x"}},
        {"Permission denied (os error 13) at path \"/h/x\"", {"/h/x"}},
        {"error: failed to create `/h/x`: Permission denied (os error 13)", {"/h/x"}},
        {"  Permission denied (os error 13)", {"/h/above"}},
    };
    for (const auto& [line, paths] : lines) {
        INFO(line);
        CHECK(may_hold_file_error(line));
        CHECK(file_error_in(line, "failed to open `/h/above`\nCaused by:\n").value().paths ==
              paths);
    }
    CHECK_FALSE(file_error_in("git@example.org: Permission denied (publickey).", ""));
    CHECK(without_colours("\x1b[1;31merror\x1b[0m: x\x1b[") == "error: x");
}

TEST_CASE("the user's gpg-agent gets only requests that change nothing") {
    for (const char* request :
         {"PKSIGN", "SIGKEY 00", "OPTION ttyname=/dev/pts/1", "SCD SERIALNO"}) {
        INFO(request);
        CHECK_FALSE(gpg_agent_stand_in(request));
    }
    for (const char* request : {"DELETE_KEY 00", "delete_key 00", "IMPORT_KEY", "EXPORT_KEY 00",
                                "PASSWD 00", "KILLAGENT", "SCD GENKEY 1", ""}) {
        INFO(request);
        CHECK(gpg_agent_stand_in(request).value().starts_with("ERR "));
    }
    CHECK(gpg_agent_stand_in("OPTION putenv=LD_PRELOAD=/tmp/x") == "OK\n");
}

TEST_CASE("an error with many quotes that are not closed is read in one pass") {
    const std::string line = "EACCES" + repeated(" ‘", 100'000) + " '/a'";
    CHECK(is_quick(
        [&] { CHECK(file_error_in(line, "").value_or(FileError{}).paths == Strings{"/a"}); }));
}

}  // namespace pastor::test
