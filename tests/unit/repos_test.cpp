#include "core/config/editor.hpp"
#include "core/config/sections.hpp"
#include "core/protocol/seed_order.hpp"
#include "core/repos/proposal.hpp"
#include "core/tasks/setup.hpp"
#include "runner/workspace/git.hpp"
#include "tests/unit/support.hpp"

namespace pastor::test {
namespace {

constexpr const char* kApp = R"(
    [repos.app]
    path = "/src/app/"
    setup = "make deps"
    copy = [".env"]
    forward = [5432]
    env = { STAGE = "test" }
)";

Setup setup_for_app(Request request, const std::string& flock = "") {
    const Config config = config_of(
        kApp + std::string("[agents.claude]\nenv = { OWN = 'x' }"),
        "[[machine]]\nname='box'\nlocal=true\n[[flock]]\nname='one'\ndefault=true\n" + flock);
    request.repo = request.repo.value_or("/src/app");
    return resolve(config, config.flocks[0], config.machines[0], request);
}

std::string mistake_in(const std::string& pastor_toml) {
    const Problems problems = problems_in(pastor_toml);
    return first_error(problems) != nullptr ? to_string(*first_error(problems)) : "";
}

}  // namespace

TEST_CASE("a repo's table applies to tasks in its path, and its set-up gives them a worktree") {
    const Setup setup = setup_for_app({});
    CHECK(setup.containment.level == Isolation::worktree);
    CHECK(setup.origin_of("isolation").text == "repo app");
    CHECK(setup.env.at("STAGE") == "test");
    CHECK(setup.preparation.shared_variables == Strings{"STAGE"});
    CHECK(contains(setup.containment.sandbox.network, "127.0.0.1:5432"));
    CHECK(Json(setup).get<Setup>().preparation == setup.preparation);

    Request other;
    other.repo = "/src/app2";
    CHECK(setup_for_app(other).preparation.empty());
    CHECK(setup_for_app({}, "profile = 'review'").containment.level == Isolation::none);
}

TEST_CASE("a stranger's task gets only as much of copy and forward as its flock names") {
    Request request;
    request.needs_containment = true;
    const Setup none = setup_for_app(request, "isolation = 'sandbox'");
    CHECK_FALSE(files_to_copy(none.preparation, none.containment));
    CHECK(none.containment.sandbox.network.empty());
    CHECK(none.preparation.notes.size() == 2);

    const Setup some = setup_for_app(request, "isolation = 'sandbox'\nstrangers_get = ['copy']");
    CHECK(files_to_copy(some.preparation, some.containment) == Strings{".env"});
    CHECK(some.containment.sandbox.network.empty());
}

TEST_CASE("a mistake in a repo's or a server's table is named, and a table of 0.9 still loads") {
    const std::string app = "[repos.app]\npath = '~/app'\n";
    const auto [text, words] = GENERATE_COPY(table<std::string, std::string>({
        {"[repos.app]\nsetup = 'make'", "repos.app.path"},
        {app + "forward = ['5432']", "whole numbers from 1024"},
        {app + "copy = ['../.env']", "not a path in the repo"},
        {app + "setup_network = ['https://host/']", "not a host"},
        {app + "env = { API_TOKEN = 'abcdefghijklmnop' }", "looks like a secret"},
        {app + "services.web.ready = 'true'", "needs a `command`"},
        {app + "set_up = 'make'", "setup"},
        {app + "[repos.same]\npath = '~/app/'", "repos.app too"},
        {"[mcp.my_server]\ncommand = 'x'", "letters and digits"},
        {"[mcp.x]\ncommand = 'x'\nurl = 'https://host'", "either"},
        {"[mcp.x]\ncommand = 'x'\nargs = []", "in `command`"},
        {"[mcp.x]\non = 'machine'\ncommand = 'x'\npass_env = ['KEY']", "on the head"},
        {"[defaults]\nmcp = ['x']", "no MCP server"},
        {"[defaults]\nagent_setup = ['skill']", "skills"},
    }));
    CHECK_THAT(mistake_in(text), Catch::Contains(words));
    CHECK(mistake_in("[repos.\"~/src/app\"]\nload = 'heavy'\n" + app).empty());
}

TEST_CASE("a table is added and changed with every other byte left as it is") {
    Editor editor("# Mine\r\n[defaults]\r\n");
    editor.add_named({"repos", "app"});
    editor.set({"repos", "app"}, {"path"}, "~/a \"b\"");
    editor.set({"repos", "app"}, {"toolchains"}, Strings{"~/old"});
    editor.set({"repos", "app"}, {"toolchains"}, Strings{"~/new"});
    CHECK(editor.text() ==
          "# Mine\r\n[defaults]\r\n\r\n[repos.app]\r\npath = \"~/a \\\"b\\\"\"\r\ntoolchains = "
          "[\"~/new\"]\r\n");
}

TEST_CASE("each kind of project gets its set-up and its tests proposed") {
    const std::string package = R"({"scripts": {"test": "vitest"}})";
    const auto [files, setup, test] = GENERATE_COPY(table<StringMap, std::string, std::string>({
        {{{"package.json", package}, {"package-lock.json", ""}}, "npm ci", "npm run test"},
        {{{"package.json", "not JSON"}, {"Makefile", "test:"}},
         "npm install --no-package-lock",
         ""},
        {{{"package.json", package}, {"pnpm-lock.yaml", ""}},
         "corepack pnpm install --frozen-lockfile",
         "corepack pnpm run test"},
        {{{"package.json", "{}"}, {"yarn.lock", ""}, {".yarnrc.yml", ""}},
         "yarn install --immutable",
         ""},
        {{{"uv.lock", ""}, {"pyproject.toml", "[tool.pytest]"}},
         "uv sync --frozen",
         ".venv/bin/python -m pytest"},
        {{{"pyproject.toml", "build-system = {}\nproject.optional-dependencies.test = ['x']"}},
         "python3 -m venv .venv && .venv/bin/pip install -e '.[test]'",
         ""},
        {{{"pyproject.toml", "dependency-groups.dev = ['pytest; touch x']"}},
         "python3 -m venv .venv && .venv/bin/pip install 'pytest; touch x'",
         ".venv/bin/python -m pytest"},
        {{{"pyproject.toml",
           "tool.poetry.group.dev.dependencies = {a = '^7.2', b = '^0.3.1', c = '~1.2.3', d = "
           "'1.9', e = '*', f = {version = '>=2'}}"}},
         "python3 -m venv .venv && .venv/bin/pip install 'a>=7.2,==7.*' 'b>=0.3.1,==0.3.*' "
         "'c>=1.2.3,==1.2.*' d==1.9 e 'f>=2'",
         ""},
        {{{"Cargo.toml", ""}, {"Cargo.lock", ""}}, "cargo fetch --locked", "cargo test --offline"},
        {{{"go.mod", ""}, {"Makefile", "deps:"}}, "go mod download", "go test ./..."},
        {{{"CMakeLists.txt", ""}},
         "cmake -S . -B build",
         "cmake --build build && ctest --test-dir build --output-on-failure"},
        {{{"Makefile", "all:\ncheck: all\n"}}, "", "make check"},
        {{{"go.mod", ""}, {".pastor.toml", "setup = 'own'"}}, "", "go test ./..."},
    }));
    const Proposal proposal = propose({files}, {"corepack", "yarn", "uv"});
    CHECK(join(proposal.setup, " && ") == setup);
    CHECK(proposal.test.value_or("") == test);
    CHECK(proposal.cache_key.empty() == setup.empty());
}

TEST_CASE("a made file's pattern names that file alone") {
    CHECK(ignore_pattern_for("a b/[x]*.o") == R"(/a\ b/\[x]\*.o)");
    CHECK(ignore_pattern_for("!a\nb\xff") == "/!a?b?");
}

TEST_CASE("no name of a task's file leads outside") {
    CHECK(is_inner_path("shots/a b.png"));
    for (const char* name :
         {"", "/a", "a/", "../a", "a/../../b", "a//b", "./a", ".git/config", "a\033[2J", "a\xff"}) {
        CHECK_FALSE(is_inner_path(name));
    }
    CHECK(code_thrown_by([] { check_attachments({{"a/b", ""}}); }) == "usage_error");
    CHECK(code_thrown_by([] { check_attachments({{"a", ""}, {"a", ""}}); }) == "usage_error");
    CHECK(to_base64("ab") + to_base64("a") + to_base64("\xff\xfe\xfd") == "YWI=YQ==//79");
}

TEST_CASE("the name of a project's dependency is never an option for pip") {
    const Project project{
        {{"pyproject.toml", "[tool.poetry.group.dev.dependencies]\n--pre = '*'\na = '*'"}}};
    CHECK(propose(project, {}).setup ==
          Strings{"python3 -m venv .venv && .venv/bin/pip install a"});
}

TEST_CASE("text that toml++ does not expect is refused like any other mistake") {
    for (const char* text : {"é = 1", "a = é", "a = 1é", "[[=", "[ ="}) {
        INFO(text);
        CHECK(first_error(problems_in(text)) != nullptr);
    }
}

}  // namespace pastor::test
