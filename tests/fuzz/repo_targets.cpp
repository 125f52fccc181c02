#include "connectors/forge/lfs.hpp"
#include "core/repos/proposal.hpp"
#include "profiles/modes/shell_words.hpp"
#include "runner/walls/gpg_home.hpp"
#include "runner/walls/tool_settings.hpp"
#include "runner/workspace/ignored_files.hpp"
#include "runner/workspace/settings.hpp"
#include "tests/fuzz/checks.hpp"
#include "tests/fuzz/targets.hpp"

namespace pastor::fuzz {
namespace {

void check_proposal(const std::string& name, const std::string& text) {
    const Proposal proposal = unless_refused([&] {
                                  return propose({{{name, text}}}, {"npm"});
                              }).value_or(Proposal{});
    for (const std::string& line : proposal.setup) {
        for (const Strings& words : unless_refused([&] {
                                        return plain_commands(line);
                                    }).value_or(std::vector<Strings>{})) {
            require(contains(std::array{"npm", "npx", "python3", ".venv/bin/pip", "make", "go",
                                        "cargo", "cmake"},
                             words.at(0)),
                    "a project's file adds no command");
            for (const std::string& word : words[0] == ".venv/bin/pip" ? words : Strings{}) {
                require(!word.starts_with('-') || word == "-e" || word == "-r",
                        "a requirement is no option");
            }
        }
    }
}

void check_lfs_pointer(const std::string& text) {
    connectors::LfsPointers pointers;
    connectors::add_if_pointer(text, "file", pointers);
    for (const auto& [id, pointer] : pointers) {
        require(from_hex(id).size() == 32 && pointer.size > 0, "a pointer has a hash and a size");
    }
}

/// The first line names the file.
void repo_files(std::string_view input) {
    const auto [name, text] = halves(input);
    check_proposal(name, text);
    check_lfs_pointer(text);
}

void check_secrets(std::string_view text) {
    for (const char* file : {".env", ".npmrc"}) {
        StringMap secrets;
        add_assigned_secrets(file, fmt::format("{}\nAPI_KEY=k8Zq3vXw91Lp", text), secrets);
        require(has_text(secrets["API_KEY"], "k8Zq3vXw91Lp\n"), "no line hides the next secret");
        for (const auto& [name, values] : secrets) {
            require(printable_line(name) == name, "a secret's name can be shown");
        }
    }
}

void check_tool_settings(std::string_view text) {
    static const ScratchFolder home;
    write_file(home.path / ".npmrc", text);
    const ToolSettings settings({{"HOME", home.path}, {"npm_config_store_dir", "/store"}},
                                home.path);
    const fs::path cache = settings.expand("$npm_config_cache");
    require(cache.is_absolute() && !contains(cache, ".."), "a cache has a plain, absolute path");
    require(settings.expand("$npm_config_store_dir") == "/store", "a variable wins over a file");
}

void check_git_settings(std::string_view text) {
    // Git has checked the keys, but a subsection and a value may hold anything.
    const std::string file =
        GitSettings::parse({fmt::format("a.{}.b\n{}", halves(text).first, text)}).text();
    const std::string bare = replace_all(replace_all(file, "\\\\", ""), "\\\"", "");
    require(std::count(bare.begin(), bare.end(), '\n') == 2 &&
                std::count(bare.begin(), bare.end(), '"') == 4,
            "a setting of git stays one setting");
}

/// What the user's own tools keep and say.
void user_settings(std::string_view input) {
    check_secrets(is_utf8(input) ? input : "");
    check_tool_settings(input);
    check_git_settings(input);
    const std::string request = halves(input).first;
    require(gpg_agent_stand_in(request) || (!trim(request).starts_with("OPTION putenv") &&
                                            !trim(request).starts_with("DELETE_KEY")),
            "gpg-agent gets no request that changes it");
}

const Strings kRepoSamples{
    R"(pyproject.toml
[project]
dependencies = ["a>=1", "-e x", "it's"]
[dependency-groups]
dev = ["pytest", {include-group = "b"}]
[tool.poetry.group.test.dependencies]
c = "^0.7.2"
d = {version = "~1.2"}
)",
    "pyproject.toml\n[build-system]\n[project.optional-dependencies]\ntest = [2026-01-02]",
    R"(package.json
{"packageManager":"pnpm@9","scripts":{"test":"jest"}})",
    "Makefile\nsetup:\n\ttrue\ncheck: a",
    ".pastor.toml\nsetup = ['a']\ncheck = 'b'",
    "a.bin\nversion https://git-lfs.github.com/spec/v1\noid sha256:" + std::string(64, 'a') +
        "\nsize 12\n"};

}  // namespace

Targets repo_targets() {
    return {{"repo_files", {repo_files, kRepoSamples}},
            {"user_settings",
             {user_settings,
              {"export TOKEN=\"a8Zq3vXw91\\\" # b\n\"password\": "
               "'p4ssw0rd!x',\n//host/:_authToken=npm_0123456789 # c",
               "cache = \"${HOME}/../c\"\nstore-dir: ~/s", "OPTION ttyname=a", "SCD GETATTR"}}}};
}

}  // namespace pastor::fuzz
