#include "runner/walls/tool_settings.hpp"

#include <unistd.h>

#include "core/base/error.hpp"
#include "core/base/process.hpp"

namespace pastor {
namespace {

constexpr auto kDefaultPlaces = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"XDG_CACHE_HOME", "$HOME/.cache"},
    {"XDG_CONFIG_HOME", "$HOME/.config"},
    {"XDG_DATA_HOME", "$HOME/.local/share"},
    {"XDG_STATE_HOME", "$HOME/.local/state"},
    {"npm_config_cache", "$HOME/.npm"},
    {"npm_config_userconfig", "$HOME/.npmrc"},
    {"npm_config_store_dir", "$PNPM_HOME/store"},
    {"npm_config_cache_dir", "$XDG_CACHE_HOME/pnpm"},
    {"PNPM_HOME", "$XDG_DATA_HOME/pnpm"},
    {"YARN_CACHE_FOLDER", "$XDG_CACHE_HOME/yarn"},
    {"YARN_GLOBAL_FOLDER", "$HOME/.yarn/berry"},
    {"BUN_INSTALL", "$HOME/.bun"},
    {"BUN_INSTALL_CACHE_DIR", "$BUN_INSTALL/install/cache"},
    {"COREPACK_HOME", "$XDG_CACHE_HOME/node/corepack"},
    {"DENO_DIR", "$XDG_CACHE_HOME/deno"},
    {"PIP_CACHE_DIR", "$XDG_CACHE_HOME/pip"},
    {"UV_CACHE_DIR", "$XDG_CACHE_HOME/uv"},
    {"UV_TOOL_DIR", "$XDG_DATA_HOME/uv/tools"},
    {"UV_PYTHON_INSTALL_DIR", "$XDG_DATA_HOME/uv/python"},
    {"POETRY_CACHE_DIR", "$XDG_CACHE_HOME/pypoetry"},
    {"PRE_COMMIT_HOME", "$XDG_CACHE_HOME/pre-commit"},
    {"WORKON_HOME", "$XDG_DATA_HOME/virtualenvs"},
    {"HATCH_DATA_DIR", "$XDG_DATA_HOME/hatch"},
    {"CARGO_HOME", "$HOME/.cargo"},
    {"RUSTUP_HOME", "$HOME/.rustup"},
    {"GOENV", "$XDG_CONFIG_HOME/go/env"},
    {"GOPATH", "$HOME/go"},
    {"GOCACHE", "$XDG_CACHE_HOME/go-build"},
    {"MAVEN_USER_HOME", "$HOME/.m2"},
    {"GRADLE_USER_HOME", "$user.home/.gradle"},
    {"user.home", "$HOME"},
    {"BUNDLE_USER_HOME", "$HOME/.bundle"},
    {"BUNDLE_USER_CACHE", "$BUNDLE_USER_HOME/cache"},
    {"COMPOSER_CACHE_DIR", "$XDG_CACHE_HOME/composer"},
    {"NUGET_PACKAGES", "$HOME/.nuget/packages"},
    {"PUB_CACHE", "$HOME/.pub-cache"},
    {"CONAN_HOME", "$HOME/.conan2"},
});

/// A file that cannot be read sets nothing; the tool itself will complain of it.
std::string text_of_settings(const fs::path& file) {
    try {
        return read_file(file, 1 << 20).value_or("");
    } catch (const Error&) {
        return "";
    }
}

/// Java takes this for the home, whatever $HOME says. A static program has no `getpwuid`.
std::string home_of_account() {
    const std::string id = std::to_string(::getuid());
    for (const auto& line : split(text_of_settings("/etc/passwd"), '\n')) {
        // "NAME:PASSWORD:UID:GID:COMMENT:HOME:SHELL", where some fields may be empty.
        const Strings fields = split(replace_all(line, ":", " :"), ':');
        if (fields.size() > 5 && trim(fields[2]) == id) {
            return std::string(trim(fields[5]));
        }
    }
    return "";
}

}  // namespace

ToolSettings::ToolSettings(const StringMap& environment, const fs::path& workdir) {
    for (const auto& [name, value] : environment) {
        if (!value.empty()) {
            // npm takes its variables in either case, and pnpm has had both prefixes.
            const std::string small = lower(name.substr(lower(name).starts_with("pnpm_") ? 1 : 0));
            values_[small.starts_with("npm_config_") ? small : name] = value;
        }
    }
    values_["user.home"] = home_of_account();
    const StringMap npm{{"cache", "npm_config_cache"},
                        {"store-dir", "npm_config_store_dir"},
                        {"storeDir", "npm_config_store_dir"},
                        {"cache-dir", "npm_config_cache_dir"},
                        {"cacheDir", "npm_config_cache_dir"}};
    for (const char* file : {"$npm_config_userconfig", "$XDG_CONFIG_HOME/pnpm/rc",
                             "$XDG_CONFIG_HOME/pnpm/config.yaml"}) {
        read_settings(expand(file), npm);
    }
    read_settings(expand("$HOME/.yarnrc.yml"),
                  {{"globalFolder", "YARN_GLOBAL_FOLDER"}, {"cacheFolder", "YARN_CACHE_FOLDER"}});
    read_settings(expand("$XDG_CONFIG_HOME/pip/pip.conf"), {{"cache-dir", "PIP_CACHE_DIR"}});
    read_settings(expand("$XDG_CONFIG_HOME/uv/uv.toml"), {{"cache-dir", "UV_CACHE_DIR"}});
    read_settings(expand("$XDG_CONFIG_HOME/pypoetry/config.toml"),
                  {{"cache-dir", "POETRY_CACHE_DIR"}});
    read_settings(expand("$GOENV"),
                  {{"GOPATH", "GOPATH"}, {"GOCACHE", "GOCACHE"}, {"GOMODCACHE", "GOMODCACHE"}});
    if (const auto list = values_.find("GOPATH"); list != values_.end()) {
        list->second = list->second.substr(0, list->second.find(':'));
    }
    if (is_set("XDG_DATA_HOME")) {
        values_.emplace("YARN_GLOBAL_FOLDER", expand("$XDG_DATA_HOME/yarn/berry"));
    }
    std::error_code absent;
    for (fs::path folder = workdir; folder.has_relative_path(); folder = folder.parent_path()) {
        project_.push_back(folder);
        if (fs::exists(folder / ".git", absent)) {
            return;
        }
    }
    project_ = {workdir};
}

/// Lines of `key = value` or `key: value`. A variable wins over them.
void ToolSettings::read_settings(const fs::path& file, const StringMap& names) {
    for (const auto& line : split(text_of_settings(file), '\n')) {
        const auto end = line.find_first_of("=:");
        const auto name = names.find(std::string(trim(line.substr(0, end))));
        if (end != std::string::npos && name != names.end()) {
            std::string value(trim(line.substr(end + 1)));
            std::erase_if(value, [](char each) { return each == '"' || each == '\''; });
            values_.emplace(name->second, replace_all(value, "${HOME}", "~"));
        }
    }
}

fs::path ToolSettings::expand(std::string_view pattern) const {
    if (!pattern.starts_with('$')) {
        return pattern;
    }
    const auto slash = std::min(pattern.find('/'), pattern.size());
    const std::string name(pattern.substr(1, slash - 1));
    fs::path base = expand_home(variable(values_, name), variable(values_, "HOME"));
    for (const auto& [known, place] : kDefaultPlaces) {
        if (known == name && !base.is_absolute()) {
            base = expand(place);
        }
    }
    return base.is_absolute() ? (base += pattern.substr(slash)).lexically_normal() : fs::path();
}

bool ToolSettings::has_program(std::string_view names) const {
    const Strings programs = split(names, ' ');
    return std::any_of(programs.begin(), programs.end(), [&](const std::string& name) {
        return find_program(name, variable(values_, "PATH")).has_value();
    });
}

bool ToolSettings::repo_has(std::string_view files) const {
    for (const auto& name : split(files, ' ')) {
        for (const auto& folder : project_) {
            if (std::error_code absent; fs::exists(folder / name, absent)) {
                return true;
            }
        }
    }
    return false;
}

bool ToolSettings::repo_says(std::string_view files, std::string_view text) const {
    for (const auto& name : split(files, ' ')) {
        for (const auto& folder : project_) {
            if (text_of_settings(folder / name).find(text) != std::string::npos) {
                return true;
            }
        }
    }
    return false;
}

}  // namespace pastor
