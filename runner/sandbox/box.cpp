#include "runner/sandbox/box.hpp"

#include <fcntl.h>

#include "core/base/error.hpp"
#include "core/base/process.hpp"
#include "runner/round/out_files.hpp"
#include "runner/sandbox/certificates.hpp"
#include "runner/sandbox/loopback.hpp"
#include "runner/sandbox/proxy_settings.hpp"
#include "runner/sandbox/toolchains.hpp"
#include "runner/walls/layout.hpp"
#include "runner/walls/no_touch.hpp"

namespace pastor {
namespace {

constexpr std::size_t kMaxHostsBytes = 256 << 20;

bool is_of_system(const fs::path& path) {
    return begins_with(path, "/usr") || begins_with(path, "/bin") ||
           begins_with(path, "/nix/store");
}

void grant(Box& box, const fs::path& path) { box.mounts.push_back({fs::canonical(path), path}); }

/// A script of npm's needs its packages, and the node that its user has.
fs::path grant_program(Box& box, const fs::path& program, const Plan& plan,
                       const StringMap& environment) {
    fs::path real = fs::canonical(program);
    if (!adapter_for(plan.kind).converses() && is_of_system(program)) {
        return program;
    }
    const auto packages = real.native().find("/node_modules/");
    const bool is_script = read_some(open_file(real, O_RDONLY).get(), 2) == "#!";
    if (!is_of_system(real) || plan.containment.level == Isolation::container) {
        grant(box, is_script && packages != std::string::npos
                       ? fs::path(real.native().substr(0, packages)) / "node_modules"
                       : real);
    }
    if (const auto node = find_program("node", variable(environment, "PATH"));
        is_script && node && !is_of_system(*node)) {
        grant(box, *node);
    }
    return real;
}

bool may_write(const Plan& plan, const WorkspaceRecord& workspace) {
    return !plan.only_looks() && !needs_read_only_box(plan, workspace.checkout);
}

void grant_workspace(Box& box, const Plan& plan, const RoundContext& context,
                     const WorkspaceRecord& workspace) {
    box.mounts.push_back({workspace.checkout, workspace.checkout, may_write(plan, workspace)});
    for (const auto& objects : workspace.borrowed) {
        grant(box, objects);
    }
    // Where git-lfs finds the checkout's objects.
    if (const fs::path lfs = fs::path(workspace.outer) / "lfs";
        lfs.is_absolute() && fs::exists(lfs)) {
        grant(box, lfs);
    }
    for (const fs::path path : no_touch_paths(plan, context)) {
        if (!begins_with(path, workspace.checkout)) {
            continue;  // Nothing else can be written.
        }
        grant(box, path);
        // A mount point cannot be moved aside.
        for (fs::path parent = path.parent_path();
             begins_with(parent.parent_path(), workspace.checkout); parent = parent.parent_path()) {
            box.mounts.push_back({parent, parent, may_write(plan, workspace)});
        }
    }
}

/// A set-up has all of its home kept. A task gets each folder of that, in whichever home it has.
void grant_home(Box& box, const Plan& plan, const WorkspaceRecord& workspace) {
    if (plan.sets_up) {
        return box.mounts.push_back({workspace.home, kBoxHome, true});
    }
    if (const auto& name = plan.containment.sandbox.home) {
        const fs::path home =
            own_executable().parent_path().parent_path().parent_path() / "homes" / *name;
        make_private_folder(home);
        box.mounts.push_back({home, kBoxHome, true});
    } else {
        box.scratch.emplace_back(kBoxHome);
    }
    std::error_code absent;
    for (const auto& folder : fs::directory_iterator(workspace.home, absent)) {
        box.mounts.push_back(
            {folder, kBoxHome / folder.path().filename(), may_write(plan, workspace)});
    }
}

/// There is no DNS inside, and the machine's own file may lack its name or give it an address that
/// the sandbox does not have.
void grant_hosts_file(Box& box, const Plan& plan, const RoundContext& context) {
    const bool has_own_etc = plan.containment.level == Isolation::container;
    const fs::path usual = "/etc/hosts";
    if (!has_own_etc && !fs::exists(usual)) {
        return;  // Nothing can be mounted there.
    }
    const fs::path file = context.folder / "hosts";
    std::string text =
        fmt::format("127.0.0.1 localhost\n::1 localhost\n127.0.0.1 {}\n", host_name());
    for (const auto& line :
         split(has_own_etc ? "" : read_file(usual, kMaxHostsBytes).value_or(""), '\n')) {
        if (line.starts_with("127.") || line.starts_with("::1")) {
            text += line + "\n";
        }
    }
    write_file(file, text);
    box.mounts.push_back({file, has_own_etc ? usual : fs::canonical(usual)});
}

StringMap environment_for(const Plan& plan, const RoundContext& context,
                          std::vector<HostPort> reachable) {
    const Sandbox& sandbox = plan.containment.sandbox;
    for (const auto& entry : sandbox.network) {
        reachable.push_back(HostPort::parse(entry).value());
    }
    StringMap inside{
        {"HOME", kBoxHome}, {"TMPDIR", "/tmp"}, {"LANG", "C.UTF-8"}, {"SHELL", "/bin/bash"}};
    for (const auto& [name, value] : context.environment) {
        if (contains(sandbox.env, name) || plan.env.contains(name) ||
            is_own_login(name, plan, context.environment) ||
            contains(std::array{"PASTOR_TASK", kRoundVariable, kOutVariable, "PWD"}, name) ||
            (name == "PATH" && plan.containment.level != Isolation::container)) {
            inside[name] = value;
        }
    }
    for (const char* name : {"http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"}) {
        inside[name] = fmt::format("http://127.0.0.1:{}", kProxyPort);
    }
    // Programs disagree on what a port means in this variable, so it is all of loopback or none.
    const bool is_direct = std::all_of(
        reachable.begin(), reachable.end(),
        [](const HostPort& host) { return !is_localhost(host.host) || can_be_forwarded(host); });
    inside["no_proxy"] = inside["NO_PROXY"] = is_direct ? "localhost,127.0.0.1,::1" : "";
    inside.emplace("NODE_USE_ENV_PROXY", "1");
    return inside;
}

}  // namespace

Box plan_box(const Plan& plan, const Launch& agent, const WorkspaceRecord& workspace) {
    const RoundContext& context = agent.context;
    const Sandbox& sandbox = plan.containment.sandbox;
    const fs::path runner = own_executable().parent_path();
    const AgentNeeds& needs = agent.needs;
    Box box{
        needs.scratch, sandbox.memory, needs.mounts,   environment_for(plan, context, needs.hosts),
        needs.hosts,   agent.argv,     needs.allowance};
    box.allowance.memory *= plan.interactive ? 2 : 1;  // OpenCode's interface passes 1.5 GB.
    for (const auto& [name, value] : needs.environment) {
        box.environment[name] = value;
    }
    box.environment.merge(copy_authorities(agent.login, context.folder,
                                           plan.containment.level == Isolation::container));
    box.scratch.insert(box.scratch.end(), {"/tmp", "/var/tmp", "/dev/shm"});
    grant_home(box, plan, workspace);
    grant(box, runner);
    grant(box, context.folder);
    box.mounts.push_back({context.out(), context.out(), true});
    if (plan.containment.level == Isolation::sandbox) {
        grant_toolchains(box, plan.preparation.repo.toolchains,
                         variable(context.environment, "HOME"), context.folder / "bin");
        for (const auto& [file, text] :
             files_naming_proxy(agent.login, box.environment.at("http_proxy"))) {
            const fs::path copy = context.folder / ("etc-" + short_hash(file));
            write_file(copy, text);
            box.mounts.push_back({copy, file});
        }
    }
    grant_hosts_file(box, plan, context);
    box.argv[0] = grant_program(box, agent.argv[0], plan, context.environment);
    grant_workspace(box, plan, context, workspace);
    for (const auto& written : sandbox.read_only) {
        const fs::path path = expand_home(written, variable(context.environment, "HOME"));
        if (!fs::exists(path)) {
            throw Error("lacking", "sandbox.read_only names {}, which does not exist",
                        path.string());
        }
        if (lies_within(runner, path)) {
            throw Error("lacking",
                        "sandbox.read_only names {}, which holds pastor's own files; name a folder "
                        "inside it",
                        path.string());
        }
        grant(box, path);
    }
    // The last of two at one place wins, so the read-only one comes last.
    std::stable_sort(box.mounts.begin(), box.mounts.end(), [](const Mount& a, const Mount& b) {
        return std::pair(a.inside, !a.writable) < std::pair(b.inside, !b.writable);
    });
    return box;
}

}  // namespace pastor
