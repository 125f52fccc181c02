#include "runner/walls/tool_folders.hpp"

#include <fcntl.h>

#include <set>

#include "core/base/process.hpp"
#include "runner/walls/tool_settings.hpp"

namespace pastor {
namespace {

/// Each field is a list with spaces between.
struct PackageTool {
    /// Its folders are made if the machine has one of these programs, or the repo one of the files.
    const char* programs;
    const char* files;
    const char* folders;
    /// Files that it locks, beside its settings.
    const char* locks = "";
    /// Folders that it cannot start without, and writes only to install something for the user.
    const char* expected = "";
};

// `npx` and corepack can bring any of Node's package managers, and `pip` or `uvx` any of Python's.
constexpr auto kPackageTools = std::to_array<PackageTool>({
    {"sh", "", "$XDG_CACHE_HOME $XDG_CACHE_HOME/pastor"},
    {"npm", "", "$npm_config_cache $XDG_CACHE_HOME/node-gyp"},
    {"corepack", "", "$COREPACK_HOME"},
    {"pnpm npm corepack", "pnpm-lock.yaml",
     "$npm_config_store_dir $npm_config_cache_dir $PNPM_HOME/.tools $XDG_STATE_HOME/pnpm"},
    {"yarn yarnpkg", "yarn.lock .yarnrc.yml", "$YARN_CACHE_FOLDER $YARN_GLOBAL_FOLDER", "",
     "$XDG_CONFIG_HOME/yarn/global $XDG_CONFIG_HOME/yarn/link"},
    {"bun", "bun.lock bun.lockb", "$BUN_INSTALL_CACHE_DIR $XDG_CACHE_HOME/.bun/install/cache"},
    {"deno", "", "$DENO_DIR"},
    {"pip pip3", "", "$PIP_CACHE_DIR"},
    {"uv", "uv.lock", "$UV_CACHE_DIR"},
    {"poetry", "poetry.lock", "$POETRY_CACHE_DIR $POETRY_VIRTUALENVS_PATH"},
    {"pre-commit", ".pre-commit-config.yaml", "$PRE_COMMIT_HOME"},
    {"virtualenv tox nox poetry pre-commit", "tox.ini", "$XDG_DATA_HOME/virtualenv"},
    {"pipenv", "Pipfile", "$WORKON_HOME"},
    {"hatch", "", "$HATCH_DATA_DIR/env"},
    {"pdm", "pdm.lock", "$XDG_STATE_HOME/pdm"},
    {"conda mamba", "", "$HOME/.conda/pkgs"},
    {"cargo", "", "$CARGO_HOME/registry $CARGO_HOME/git $CARGO_TARGET_DIR",
     "$CARGO_HOME/.package-cache $CARGO_HOME/.package-cache-mutate $CARGO_HOME/.global-cache"},
    {"go", "", "$GOPATH/pkg $GOMODCACHE $GOCACHE $GOTMPDIR"},
    {"mvn", "mvnw", "$user.home/.m2/repository $HOME/.m2/repository $MAVEN_USER_HOME/wrapper"},
    {"gradle", "gradlew",
     "$GRADLE_USER_HOME/caches $GRADLE_USER_HOME/daemon $GRADLE_USER_HOME/native "
     "$GRADLE_USER_HOME/wrapper $GRADLE_USER_HOME/jdks $GRADLE_USER_HOME/workers "
     "$GRADLE_USER_HOME/notifications $GRADLE_USER_HOME/.tmp $GRADLE_USER_HOME/kotlin-profile "
     "$XDG_DATA_HOME/kotlin/daemon"},
    {"sbt", "", "$user.home/.sbt/boot $user.home/.ivy2/cache", "$user.home/.ivy2/.sbt.ivy.lock"},
    {"bundle", "", "$BUNDLE_USER_CACHE $XDG_DATA_HOME/gem/specs"},
    {"composer", "", "$COMPOSER_CACHE_DIR $COMPOSER_HOME/cache"},
    {"dotnet", "", "$NUGET_PACKAGES $XDG_DATA_HOME/NuGet"},
    {"dart flutter", "",
     "$PUB_CACHE/hosted $PUB_CACHE/hosted-hashes $PUB_CACHE/git $PUB_CACHE/_temp"},
    {"conan", "", "$CONAN_HOME/p"},
    {"just", "", "$XDG_RUNTIME_DIR/just"},
    // Whoever has set one of these has the tool.
    {"sh", "",
     "$CCACHE_DIR $SCCACHE_DIR $PLAYWRIGHT_BROWSERS_PATH $CYPRESS_CACHE_FOLDER $COURSIER_CACHE "
     "$PDM_CACHE_DIR $PIPENV_CACHE_DIR $GOLANGCI_LINT_CACHE $ZIG_GLOBAL_CACHE_DIR"},
    // Older places, which a tool takes up only if they exist.
    {"", "", "$HOME/.ccache $HOME/.composer/cache $HOME/.gem/specs $HOME/.electron-gyp"},
});

constexpr std::array kScratchAndDevices{"/tmp",         "/dev/shm",  "/dev/mqueue", "/dev/pts",
                                        "/dev/ptmx",    "/dev/zero", "/dev/full",   "/dev/random",
                                        "/dev/urandom", "/dev/kvm",  "/dev/dri",    "/dev/kfd",
                                        "/dev/dxg",     "/dev/accel"};

std::vector<fs::path> expand_all(const ToolSettings& settings, std::string_view patterns) {
    std::vector<fs::path> paths;
    for (const auto& pattern : split(patterns, ' ')) {
        if (fs::path path = settings.expand(pattern); !path.empty()) {
            paths.push_back(std::move(path));
        }
    }
    return paths;
}

/// What cannot be made is not granted, and the tool says so if it needs it.
void make_places(const ToolSettings& settings, const PackageTool& tool) {
    std::error_code ignored;
    for (const char* patterns : {tool.folders, tool.expected}) {
        for (const auto& folder : expand_all(settings, patterns)) {
            fs::create_directories(folder, ignored);
        }
    }
    for (const auto& lock : expand_all(settings, tool.locks)) {
        const Fd made(::open(lock.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    }
}

/// Whether one of `inner` is `folder` or lies in it, by its name or by where its links lead.
bool holds_any(const fs::path& folder, const Strings& inner) {
    std::error_code absent;
    const fs::path real = fs::canonical(folder, absent);
    return std::any_of(inner.begin(), inner.end(), [&](const std::string& path) {
        return begins_with(path, folder) || begins_with(path, real);
    });
}

Strings with_real_paths(const Strings& paths) {
    Strings both = paths;
    for (const fs::path path : paths) {
        if (std::error_code absent; path.is_absolute()) {
            both.push_back(fs::weakly_canonical(path, absent));
        }
    }
    return both;
}

/// The folders in `folder` that hold none of `closed`. A link there may be an earlier task's.
Strings folders_beside(const fs::path& folder, const Strings& closed) {
    Strings found;
    std::error_code absent;
    for (const auto& entry : fs::directory_iterator(folder, absent)) {
        if (fs::is_directory(entry.symlink_status(absent)) && !holds_any(entry, closed)) {
            found.push_back(entry.path());
        }
    }
    return found;
}

/// A rustup home in which new toolchains can be installed, and the user's own still work.
bool mirror_rustup(const fs::path& users, const fs::path& cache, const fs::path& own) {
    std::error_code failure;
    fs::create_directories(own / "toolchains", failure);
    if (fs::canonical(own / "toolchains", failure) !=
        fs::canonical(cache, failure) / own.lexically_relative(cache) / "toolchains") {
        return false;  // A task has put a link there.
    }
    for (const auto& entry : fs::directory_iterator(own / "toolchains", failure)) {
        if (entry.is_symlink(failure) && !entry.exists(failure)) {
            fs::remove(entry, failure);
        }
    }
    for (const auto& entry : fs::directory_iterator(users / "toolchains", failure)) {
        fs::create_symlink(entry, own / "toolchains" / entry.path().filename(), failure);
    }
    if (fs::exists(users / "settings.toml", failure)) {
        fs::create_symlink(users / "settings.toml", own / "settings.toml", failure);
    }
    return true;
}

/// pnpm takes its usual store only if it can write beside it, where its global programs are. Else
/// it makes one in the repo. npm warns of the variable, so a repo that is npm's does not get it.
bool must_name_pnpm_store(const ToolSettings& settings) {
    const bool is_pnpms = settings.repo_has("pnpm-lock.yaml pnpm-workspace.yaml") ||
                          settings.repo_says("package.json", "\"pnpm@");
    return (is_pnpms ||
            (settings.has_program("pnpm") && !settings.repo_has("package-lock.json"))) &&
           !settings.is_set("npm_config_store_dir") && !settings.repo_says(".npmrc", "store-dir") &&
           !settings.repo_says("pnpm-workspace.yaml", "storeDir");
}

}  // namespace

Strings tool_folders(const StringMap& environment, const fs::path& workdir) {
    const ToolSettings settings(environment, workdir);
    std::set<fs::path> outer_first{"/var/tmp"};
    for (const PackageTool& tool : kPackageTools) {
        if (settings.has_program(tool.programs) || settings.repo_has(tool.files)) {
            make_places(settings, tool);
        }
        for (const char* patterns : {tool.folders, tool.locks}) {
            const auto paths = expand_all(settings, patterns);
            outer_first.insert(paths.begin(), paths.end());
        }
    }
    const Strings homes =
        with_real_paths({settings.expand("$HOME"), settings.expand("$XDG_CONFIG_HOME"),
                         settings.expand("$XDG_DATA_HOME")});
    const Strings programs = with_real_paths(split(variable(environment, "PATH"), ':'));

    Strings granted(kScratchAndDevices.begin(), kScratchAndDevices.end());
    // What lies in one of these needs no grant of its own, and a task could have made it a link.
    Strings settled{"/tmp", "/dev/shm", workdir};
    for (const fs::path& path : outer_first) {
        std::error_code absent;
        if (!fs::exists(path, absent) || holds_any(path, homes) ||
            std::any_of(settled.begin(), settled.end(),
                        [&](const std::string& outer) { return begins_with(path, outer); })) {
            continue;
        }
        settled.push_back(path);
        if (!holds_any(path, programs)) {
            granted.push_back(path);
        } else if (path == settings.expand("$XDG_CACHE_HOME")) {
            const Strings rest = folders_beside(path, programs);
            granted.insert(granted.end(), rest.begin(), rest.end());
        }
    }
    std::error_code absent;
    for (const auto& device : fs::directory_iterator("/dev", absent)) {
        if (device.path().filename().native().starts_with("nvidia")) {
            granted.push_back(device.path());
        }
    }
    return granted;
}

void redirect_tools(StringMap& environment, const fs::path& workdir, const Strings& writable) {
    const ToolSettings settings(environment, workdir);
    const fs::path cache = settings.expand("$XDG_CACHE_HOME");
    const fs::path own = cache / "pastor";
    const auto is_closed = [&](const char* pattern) {
        return std::none_of(writable.begin(), writable.end(), [&](const std::string& path) {
            return begins_with(settings.expand(pattern),
                               expand_home(path, variable(environment, "HOME")));
        });
    };
    if (cache.empty()) {
        return;
    }
    if (is_closed("$PNPM_HOME") && must_name_pnpm_store(settings)) {
        environment["npm_config_store_dir"] = environment["pnpm_config_store_dir"] =
            settings.expand("$npm_config_store_dir");
    }
    if (settings.has_program("uv") || settings.repo_has("uv.lock")) {
        if (is_closed("$UV_TOOL_DIR")) {
            environment["UV_TOOL_DIR"] = own / "uv-tools";
        }
        // uv looks in one folder, and the Pythons that the user has there must stay in sight.
        if (std::error_code absent;
            is_closed("$UV_PYTHON_INSTALL_DIR") &&
            !fs::exists(settings.expand("$UV_PYTHON_INSTALL_DIR"), absent)) {
            environment["UV_PYTHON_INSTALL_DIR"] = own / "uv-python";
        }
    }
    if (settings.repo_has("rust-toolchain rust-toolchain.toml") && is_closed("$RUSTUP_HOME") &&
        mirror_rustup(settings.expand("$RUSTUP_HOME"), cache, own / "rustup")) {
        environment["RUSTUP_HOME"] = own / "rustup";
    }
    if (settings.repo_has("Gemfile gems.rb") && is_closed("$GEM_HOME")) {
        // The last colon keeps Ruby's own folders in the list.
        const std::string paths =
            variable(environment, "GEM_HOME") + ":" + variable(environment, "GEM_PATH");
        environment["GEM_PATH"] = (own / "gems").string() + ":";
        for (const auto& path : split(paths, ':')) {
            environment["GEM_PATH"] += path + ":";
        }
        environment["GEM_HOME"] = own / "gems";
    }
}

}  // namespace pastor
