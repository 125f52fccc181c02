#include "runner/sandbox/toolchains.hpp"

#include <unistd.h>

#include "core/base/process.hpp"

namespace pastor {
namespace {

/// The same in every sandbox, since a build may remember where it found a program.
constexpr const char* kToolLinks = "/run/pastor/bin";

constexpr std::array kLanguages{"node", "python3", "rustc", "go", "ruby", "java"};
constexpr std::array kOtherTools{"npm",  "npx",    "corepack", "pnpm", "yarn",   "bun",
                                 "deno", "python", "pip",      "uv",   "poetry", "cargo",
                                 "make", "cmake",  "ninja",    "cc",   "c++",    "clang"};
constexpr std::array kVersionManagers{"mise", "asdf", "pyenv", "nodenv", "rbenv", "goenv", "volta"};

Strings all_tool_names() {
    Strings names(kLanguages.begin(), kLanguages.end());
    names.insert(names.end(), kOtherTools.begin(), kOtherTools.end());
    return names;
}

fs::path real_path(const fs::path& path) {
    std::error_code absent;
    return fs::canonical(path, absent);
}

/// The program that chooses which version runs, if `program` only stands in for it.
std::optional<fs::path> version_manager_of(const fs::path& program, const StringMap& login) {
    const fs::path folder = program.parent_path();
    if (std::error_code absent; fs::equivalent(program, folder / "rustup", absent)) {
        return folder / "rustup";
    }
    for (const std::string name : kVersionManagers) {
        if (folder.parent_path().filename().native().ends_with(name) &&
            (folder.filename() == "shims" || name == "volta")) {
            const std::string path =
                fmt::format("{}:{}:{}/.local/bin", variable(login, "PATH"),
                            (folder.parent_path() / "bin").string(), variable(login, "HOME"));
            return find_program(name, path).value_or("");
        }
    }
    return std::nullopt;
}

fs::path ask_version_manager(const fs::path& manager, const std::string& tool, StringMap login,
                             const fs::path& folder) {
    if (manager.empty()) {
        return {};
    }
    login["RUSTUP_AUTO_INSTALL"] = "0";
    const Captured answer =
        capture_apart({{manager, "which", tool}, std::move(login), folder}, Seconds(20));
    return answer.succeeded ? fs::path(first_line(answer.output)) : fs::path();
}

/// The folder that was installed with the program whose file this is, or else that file. Never a
/// folder in which the user keeps other things, such as ~/.local or ~/.cargo.
fs::path installation_of(const fs::path& real, const fs::path& home) {
    if (const auto packages = real.native().find("/node_modules/"); packages != std::string::npos) {
        const fs::path above = real.native().substr(0, packages);
        const bool is_with_node =
            above.filename() == "lib" && fs::exists(above.parent_path() / "bin/node");
        return is_with_node ? installation_of(above.parent_path() / "bin/node", home)
                            : above / "node_modules";
    }
    const fs::path root = real.parent_path().parent_path();
    const bool has_parts =
        fs::exists(root / "lib") || fs::exists(root / "share") || fs::exists(root / "pkg/tool");
    const bool is_shared =
        begins_with(home, root) || root == home / ".local" || root == home / ".cargo";
    return real.parent_path().filename() == "bin" && has_parts && !is_shared ? root : real;
}

std::string toolchain_for(const std::string& tool, const fs::path& program, const fs::path& home) {
    const fs::path root = installation_of(real_path(program), real_path(home));
    const fs::path entry = real_path(root / "bin" / tool) == real_path(program) ? root : program;
    for (const fs::path& top : {home, real_path(home)}) {
        if (begins_with(entry, top)) {
            return "~" / entry.lexically_relative(top);
        }
    }
    return entry;
}

/// Where on the machine the box's `path` lies; empty if the box has no such path.
fs::path outside_of(const Box& box, const fs::path& path) {
    for (const char* system : {"/usr", "/bin", "/sbin", "/lib", "/etc"}) {
        if (begins_with(path, system)) {
            return path;
        }
    }
    for (const Mount& mount : box.mounts) {
        if (begins_with(path, mount.inside)) {
            return path == mount.inside ? mount.outside
                                        : mount.outside / path.lexically_relative(mount.inside);
        }
    }
    return {};
}

/// The file that the box runs by that name.
fs::path program_in(const Box& box, const std::string& tool) {
    for (const fs::path folder : split(variable(box.environment, "PATH"), ':')) {
        const fs::path outside = outside_of(box, folder / tool);
        if (fs::path real = real_path(outside);
            !real.empty() && ::access(real.c_str(), X_OK) == 0 &&
            (real == outside || !outside_of(box, real).empty())) {
            return real;
        }
    }
    return {};
}

}  // namespace

Strings usual_tools(const StringMap& login) {
    Strings names = all_tool_names();
    std::erase_if(names, [&](const std::string& name) {
        return !find_program(name, variable(login, "PATH"));
    });
    return names;
}

Strings toolchain_versions(const StringMap& login, bool behind_shims) {
    Strings versions;
    for (const char* name : kLanguages) {
        if (const auto program = find_program(name, variable(login, "PATH"))) {
            versions.push_back(
                fmt::format("{} {}", real_path(*program).string(), fs::file_size(*program)));
            if (const auto manager =
                    behind_shims ? version_manager_of(*program, login) : std::nullopt) {
                versions.push_back(
                    ask_version_manager(*manager, name, login, variable(login, "HOME")));
            }
        }
    }
    return versions;
}

void grant_toolchains(Box& box, const Strings& toolchains, const fs::path& home,
                      const fs::path& links) {
    Strings folders;
    for (const auto& written : toolchains) {
        const fs::path path = expand_home(written, home.native());
        const fs::path real = real_path(path);
        if (real.empty()) {
            continue;  // It is another machine's.
        }
        const fs::path root =
            fs::is_directory(real) ? real : installation_of(real, real_path(home));
        if (begins_with(real_path(home), root) || begins_with(own_executable(), root)) {
            throw Error("lacking",
                        "toolchains names {}, which holds your own files or pastor's; name a "
                        "folder inside it",
                        written);
        }
        box.mounts.push_back({root, root});
        if (fs::is_directory(real)) {
            folders.push_back(fs::exists(real / "bin") ? real / "bin" : real);
            if (path != real) {  // Its scripts may name it either way.
                box.mounts.push_back({real, path});
            }
        } else if (fs::create_directories(links); !fs::is_symlink(links / path.filename())) {
            fs::create_symlink(real, links / path.filename());
        }
    }
    if (fs::exists(links)) {
        box.mounts.push_back({links, kToolLinks});
        folders.insert(folders.begin(), kToolLinks);
    }
    // The runner's own folder stays first.
    std::string& path = box.environment["PATH"];
    if (!folders.empty()) {
        path.insert(path.find(':') + 1, join(folders, ":") + ":");
    }
}

std::vector<HiddenTool> hidden_tools(const Box& box, const StringMap& login, const fs::path& folder,
                                     bool thorough) {
    std::vector<HiddenTool> hidden;
    for (const auto& tool : all_tool_names()) {
        const fs::path on_path = find_program(tool, variable(login, "PATH")).value_or("");
        const fs::path inside = on_path.empty() ? fs::path() : program_in(box, tool);
        const auto manager = on_path.empty() ? std::nullopt : version_manager_of(on_path, login);
        if (on_path.empty() || real_path(on_path) == inside ||
            (!thorough && (inside.empty() || (manager && !contains(kLanguages, tool))))) {
            continue;
        }
        const fs::path users =
            manager ? ask_version_manager(*manager, tool, login, folder) : on_path;
        if (users.empty() && inside.empty()) {
            continue;  // The shim of a version that is not chosen.
        }
        if (users.empty() || real_path(users) != inside) {
            hidden.push_back(
                {tool, users.empty() ? on_path : users,
                 users.empty() ? "" : toolchain_for(tool, users, variable(login, "HOME")), inside});
        }
    }
    return hidden;
}

}  // namespace pastor
