#include "runner/sandbox/engines.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "core/base/error.hpp"
#include "core/base/process.hpp"
#include "runner/round/system_fixes.hpp"
#include "runner/sandbox/loopback.hpp"

namespace pastor {
namespace {

constexpr Seconds kEngineTimeout{60};
constexpr Seconds kPullTimeout = std::chrono::minutes(15);

Captured run_engine(Engine engine, Strings arguments, const StringMap& environment,
                    Seconds timeout) {
    arguments.insert(arguments.begin(), name_of(engine));
    return capture({std::move(arguments), environment}, timeout);
}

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

std::optional<Engine> find_engine(const Plan& plan, const StringMap& environment) {
    const Sandbox& sandbox = plan.containment.sandbox;
    const auto has = [&](const std::string& program) {
        return find_program(program, variable(environment, "PATH")).has_value();
    };
    if (::geteuid() == 0) {
        throw Error("lacking",
                    "its tasks run as root, whom no sandbox holds; reach it as an ordinary user, "
                    "with ssh = \"user@host\"");
    }
    if (plan.containment.level != Isolation::container) {
        return has("bwrap") ? std::nullopt
                            : throw Error("lacking", "a sandbox needs bubblewrap; install it");
    }
    const Engine engine =
        sandbox.engine.value_or(has("podman") || !has("docker") ? Engine::podman : Engine::docker);
    if (!has(name_of(engine))) {
        throw Error("lacking", "a container needs {}; install it",
                    sandbox.engine ? name_of(engine) : "podman or docker");
    }
    if (!run_engine(engine, {"image", "inspect", sandbox.image.value()}, environment,
                    kEngineTimeout)
             .succeeded) {
        const Captured pull =
            run_engine(engine, {"pull", "--quiet", *sandbox.image}, environment, kPullTimeout);
        if (!pull.succeeded) {
            throw Error("lacking", "{} cannot get {}: {}", name_of(engine), *sandbox.image,
                        clip(last_lines(trim(pull.output), 1), 400));
        }
    }
    return engine;
}

std::string why_not_started(std::optional<Engine> engine, const StringMap& environment) {
    if (!engine) {
        return "bubblewrap could not make a sandbox; " +
               fix_for_namespaces(SystemFacts::of_this_machine(), NamespaceUser::bubblewrap);
    }
    const bool is_rootless_docker =
        engine == Engine::docker &&
        run_engine(*engine, {"info", "--format", "{{.SecurityOptions}}"}, environment,
                   kEngineTimeout)
                .output.find("rootless") != std::string::npos;
    return is_rootless_docker
               ? "rootless Docker runs a task as another user, to whom its workspace is closed; "
                 "install podman, and set sandbox.engine = \"podman\""
               : name_of(*engine) + " could not start the container";
}

void remove_container(Engine engine, const std::string& name, const StringMap& environment) {
    run_engine(engine, {"rm", "--force", name}, environment, kEngineTimeout);
}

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
