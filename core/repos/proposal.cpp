#include "core/repos/proposal.hpp"

#include "core/base/json.hpp"
#include "core/config/table.hpp"

namespace pastor {
namespace {

Json toml_as_json(const std::string& text) {
    Problems ignored;
    const auto table = Table::parse("pyproject.toml", text, ignored);
    return table ? table->json() : Json();
}

Json json_or_null(const std::string& text) {
    try {
        return parse_json(without_byte_order_mark(text));
    } catch (const Error&) {
        return {};
    }
}

/// Of a table of groups, the name of the one that the tests need.
std::string test_group_in(const Json& groups) {
    for (const char* name : {"test", "tests", "testing", "dev"}) {
        if (!member(groups, name).is_null()) {
            return name;
        }
    }
    return "";
}

/// In pip's words: "pytest>=7.2,==7.*" for Poetry's `pytest = "^7.2"`.
std::string requirement_of(const std::string& name, const Json& wanted) {
    const std::string version(
        trim(wanted.is_string() ? wanted.get<std::string>() : text_at(wanted, "version")));
    if (version.empty() || version == "*" || contains(version, '|')) {
        return name;
    }
    if (version.starts_with("~=") || !contains(std::string_view("^~"), version[0])) {
        return name + (std::isdigit(static_cast<unsigned char>(version[0])) != 0 ? "==" : "") +
               version;
    }
    Strings fixed = split(version.substr(1), '.');
    fixed.resize(std::min<std::size_t>(fixed.size(),
                                       version[0] == '~' || version.starts_with("^0") ? 2 : 1));
    return fmt::format("{}>={},=={}.*", name, version.substr(1), join(fixed, "."));
}

class Proposer {
public:
    Proposer(const Project& project, const Strings& tools) : project_(project), tools_(tools) {}

    Proposal run() {
        if (has("package.json")) {
            add_node();
        }
        if (has("uv.lock") && contains(tools_, "uv")) {
            add("uv", "uv sync --frozen", {"uv.lock", "**/pyproject.toml", ".python-version"},
                python_test());
        } else if (has("pyproject.toml") || has("setup.py") || has("requirements.txt")) {
            add_pip();
        }
        if (has("Cargo.toml")) {
            add("cargo", has("Cargo.lock") ? "cargo fetch --locked" : "cargo fetch",
                {"Cargo.lock", "**/Cargo.toml"}, "cargo test --offline");
        }
        if (has("go.mod")) {
            add("go", "go mod download", {"**/go.mod", "**/go.sum"}, "go test ./...");
        }
        if (has("CMakeLists.txt") && result_.kinds.empty()) {
            add("CMake", "cmake -S . -B build", {"**/CMakeLists.txt", "**/*.cmake"},
                "cmake --build build && ctest --test-dir build --output-on-failure");
        }
        if (has("Makefile") && result_.kinds.empty()) {
            add("make", make_first_of({"setup", "deps", "bootstrap"}), {"Makefile"},
                make_first_of({"test", "check"}));
        }
        // A table would take the place of the repo's own word.
        if (toml_as_json(text_of(".pastor.toml")).contains("setup")) {
            result_.setup = result_.cache_key = {};
        }
        result_.has_own_checks = toml_as_json(text_of(".pastor.toml")).contains("check");
        if (result_.test) {
            add_test_files();
        }
        result_.submodules = has(".gitmodules");
        result_.ignored = project_.ignored;
        return std::move(result_);
    }

private:
    bool has(const std::string& name) const { return project_.files.contains(name); }
    std::string text_of(const std::string& name) const {
        return has(name) ? project_.files.at(name) : "";
    }

    /// Of `key`, a plain name is left out unless the project has it.
    void add(const char* kind, const std::string& setup, const Strings& key,
             const std::string& test) {
        result_.kinds.emplace_back(kind);
        if (!setup.empty()) {
            result_.setup.push_back(setup);
            std::copy_if(key.begin(), key.end(), std::back_inserter(result_.cache_key),
                         [&](const std::string& name) { return contains(name, '*') || has(name); });
        }
        if (!test.empty()) {
            result_.test = result_.test ? *result_.test + " && " + test : test;
        }
    }

    void add_test_files() {
        Strings& tests = result_.tests;
        for (const std::string folder : {"tests", "test", "spec", "__tests__"}) {
            if (has(folder)) {
                tests.push_back(folder + "/**");
            }
        }
        if (has("package.json")) {
            tests.insert(tests.end(), {"**/*.test.*", "**/*.spec.*"});
        }
        if (has("go.mod")) {
            tests.insert(tests.end(), {"**/*_test.go", "**/testdata/**"});
        }
        if (tests.empty() && !python_test().empty()) {
            tests.emplace_back("**/test_*.py");
        }
    }

    void add_node() {
        const Json package = json_or_null(text_of("package.json"));
        const std::string named = text_at(package, "packageManager");
        const auto uses = [&](const char* kind, const char* lock) {
            return named.empty() ? has(lock) : named.starts_with(kind);
        };
        const char* kind = uses("pnpm", "pnpm-lock.yaml") ? "pnpm"
                           : uses("yarn", "yarn.lock")    ? "yarn"
                           : uses("bun", "bun.lock")      ? "bun"
                                                          : "npm";
        std::string program = kind;
        if (!contains(tools_, program) && program != "npm") {
            program.insert(
                0, contains(tools_, "corepack") && program != "bun" ? "corepack " : "npx --yes ");
        }
        std::string install = has("package-lock.json") || has("npm-shrinkwrap.json")
                                  ? "ci"
                                  : "install --no-package-lock";
        if (program != "npm") {
            const bool is_locked = has("pnpm-lock.yaml") || has("yarn.lock") || has("bun.lock");
            install = !is_locked           ? "install"
                      : has(".yarnrc.yml") ? "install --immutable"
                                           : "install --frozen-lockfile";
        }
        const std::string test = text_at(member(package, "scripts"), "test");
        add(kind, program + " " + install,
            {"package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "pnpm-workspace.yaml",
             "yarn.lock", ".yarnrc.yml", "bun.lock", ".npmrc", "patches", "**/package.json"},
            test.empty() || test.find("no test specified") != std::string::npos
                ? ""
                : program + " run test");
    }

    bool uses_pytest() const {
        const std::string settings =
            text_of("pyproject.toml") + text_of("setup.cfg") + text_of("tox.ini");
        return has("pytest.ini") || has("conftest.py") ||
               settings.find("pytest") != std::string::npos;
    }

    std::string python_test() const {
        if (uses_pytest()) {
            return ".venv/bin/python -m pytest";
        }
        return has("tests") || has("test") ? ".venv/bin/python -m unittest discover" : "";
    }

    void add_pip() {
        const Json project = toml_as_json(text_of("pyproject.toml"));
        Strings install{".venv/bin/pip", "install"};
        Strings key{"pyproject.toml", "setup.py", "setup.cfg", "poetry.lock", ".python-version"};
        for (const char* list :
             {"requirements.txt", "requirements-dev.txt", "requirements-test.txt",
              "dev-requirements.txt", "test-requirements.txt"}) {
            if (has(list)) {
                install.insert(install.end(), {"-r", list});
                key.emplace_back(list);
            }
        }
        if (has("setup.py") || project.contains("build-system")) {
            const std::string extra =
                test_group_in(member(member(project, "project"), "optional-dependencies"));
            install.insert(install.end(), {"-e", extra.empty() ? "." : ".[" + extra + "]"});
        } else {
            add_requirements(member(member(project, "project"), "dependencies"), install);
        }
        const Json& groups = member(project, "dependency-groups");
        add_requirements(member(groups, test_group_in(groups).c_str()), install);
        const Json& poetrys = member(member(member(project, "tool"), "poetry"), "group");
        for (const auto& entry :
             member(member(poetrys, test_group_in(poetrys).c_str()), "dependencies").items()) {
            add_requirement(requirement_of(entry.key(), entry.value()), install);
        }
        if (uses_pytest() &&
            std::none_of(install.begin(), install.end(),
                         [](const std::string& word) { return word.starts_with("pytest"); })) {
            install.emplace_back("pytest");
        }
        add("pip",
            "python3 -m venv .venv" + (install.size() > 2 ? " && " + shell_line(install) : ""), key,
            python_test());
    }

    /// Not one that pip would take for an option.
    static void add_requirement(const std::string& requirement, Strings& install) {
        if (!requirement.starts_with('-')) {
            install.push_back(requirement);
        }
    }

    static void add_requirements(const Json& list, Strings& install) {
        for (const Json& entry : list) {
            if (entry.is_string()) {
                add_requirement(entry.get<std::string>(), install);
            }
        }
    }

    std::string make_first_of(const Strings& targets) const {
        const std::string rules = "\n" + text_of("Makefile");
        for (const auto& target : targets) {
            if (rules.find("\n" + target + ":") != std::string::npos) {
                return "make " + target;
            }
        }
        return "";
    }

    const Project& project_;
    const Strings& tools_;
    Proposal result_;
};

}  // namespace

Proposal propose(const Project& project, const Strings& tools) {
    return Proposer(project, tools).run();
}

}  // namespace pastor
