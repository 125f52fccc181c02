#include <fmt/core.h>
#include <unistd.h>

#include "core/base/process.hpp"
#include "runner/sandbox/box.hpp"
#include "runner/sandbox/loopback.hpp"

namespace pastor {
namespace {

void add(Strings& command, std::initializer_list<std::string> words) {
    command.insert(command.end(), words);
}

/// One field of an engine's `--mount`, which is a line of CSV.
std::string field(const char* key, const fs::path& value) {
    const std::string text = fmt::format("{}={}", key, value.string());
    return text.find_first_of(",\"\n") == std::string::npos
               ? text
               : '"' + replace_all(text, "\"", "\"\"") + '"';
}

}  // namespace

Bubblewrap Bubblewrap::on_path_of(const StringMap& environment) {
    const std::string help = capture({{"bwrap", "--help"}, environment}, Seconds(60)).output;
    return {help.find("--size ") != std::string::npos,
            help.find("--disable-userns") != std::string::npos};
}

Strings bubblewrap_command(const Box& box, const Strings& inside, const Bubblewrap& bubblewrap) {
    // No --new-session: the terminal is the task's own, and nothing reads what it could type there.
    // It keeps the machine's host name, with which Gemini encrypts its stored key.
    Strings command{
        "bwrap", "--unshare-all", "--unshare-user", "--die-with-parent", "--as-pid-1", "--proc",
        "/proc", "--dev",         "/dev",           "--chdir",           "/"};
    if (bubblewrap.disables_user_namespaces) {
        add(command, {"--disable-userns"});
    }
    // Of /nix only the store, since its daemon's socket would be a way out.
    for (const char* folder : {"/usr", "/etc", "/bin", "/sbin", "/lib", "/lib32", "/lib64",
                               "/nix/store", "/run/current-system"}) {
        if (fs::is_symlink(folder)) {
            add(command, {"--symlink", fs::read_symlink(folder), folder});
        } else if (fs::exists(folder)) {
            add(command, {"--ro-bind", folder, folder});
        }
    }
    for (const auto& folder : box.scratch) {
        // Without a size it is still counted towards the sandbox's memory.
        if (bubblewrap.sizes_scratch) {
            add(command, {"--size", std::to_string(box.scratch_bytes)});
        }
        add(command, {"--tmpfs", folder});
    }
    for (const Mount& mount : box.mounts) {
        add(command, {mount.writable ? "--bind" : "--ro-bind", mount.outside, mount.inside});
    }
    // Both are in memory too, and have no size.
    add(command, {"--remount-ro", "/", "--remount-ro", "/dev", "--"});
    command.insert(command.end(), inside.begin(), inside.end());
    return command;
}

Strings container_command(const Box& box, const Strings& inside, const Sandbox& sandbox,
                          Engine engine, const std::string& name) {
    Strings command{name_of(engine),
                    "--log-level=error",
                    "run",
                    "--rm",
                    "--interactive",
                    "--name",
                    name,
                    "--pull=never",
                    "--network=none",
                    "--hostname=" + host_name(),
                    "--cap-drop=ALL",
                    "--security-opt=no-new-privileges",
                    "--read-only",
                    "--log-driver=none",
                    "--workdir=/",
                    fmt::format("--user={}:{}", ::getuid(), ::getgid()),
                    "--entrypoint",
                    inside.at(0)};
    if (engine == Engine::podman) {
        add(command, {"--userns=keep-id", "--http-proxy=false", "--read-only-tmpfs=false",
                      "--image-volume=ignore", "--security-opt=label=disable"});
    }
    for (const auto& folder : box.scratch) {
        add(command, {folder == "/dev/shm" ? fmt::format("--shm-size={}", box.scratch_bytes)
                                           : fmt::format("--tmpfs={}:rw,exec,mode=1777,size={}",
                                                         folder, box.scratch_bytes)});
    }
    for (auto mount = box.mounts.begin(); mount != box.mounts.end(); ++mount) {
        if (mount + 1 == box.mounts.end() || mount[1].inside != mount->inside) {
            add(command,
                {"--mount",
                 fmt::format("type=bind,{},{}{}", field("source", mount->outside),
                             field("target", mount->inside), mount->writable ? "" : ",readonly")});
        }
    }
    command.push_back(sandbox.image.value());
    command.insert(command.end(), inside.begin() + 1, inside.end());
    return command;
}

}  // namespace pastor
