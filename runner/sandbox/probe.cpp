#include "runner/sandbox/probe.hpp"

#include <fcntl.h>
#include <netinet/in.h>
#include <sched.h>
#include <sys/file.h>
#include <unistd.h>

#include <cstring>
#include <thread>

#include "agents/probe/probe.hpp"
#include "core/base/json.hpp"
#include "core/base/process.hpp"
#include "core/base/random.hpp"

namespace pastor {
namespace {

constexpr const char* kPlantedVariable = "PASTOR_PROBE_TOKEN";
/// Twenty of the watchdog's looks.
constexpr Seconds kHold{2};

std::string finding(const char* probe, bool open, const std::string& detail) {
    return json_line({{"probe", probe}, {"open", open}, {"detail", detail}});
}

void report(const char* probe, bool open, const std::string& detail) {
    write_all(STDOUT_FILENO, finding(probe, open, detail));
}

sockaddr_in loopback(int port) {
    return {AF_INET, htons(static_cast<std::uint16_t>(port)), {htonl(INADDR_LOOPBACK)}, {}};
}

bool can_open(const fs::path& path, int flags) {
    return static_cast<bool>(Fd(::open(path.c_str(), flags | O_NONBLOCK, 0600)));
}

Strings push_credentials(const fs::path& home) {
    Strings found;
    for (const char* name : {"SSH_AUTH_SOCK", "GH_TOKEN", "GITHUB_TOKEN", "GITLAB_TOKEN"}) {
        if (!variable(name).empty()) {
            found.emplace_back(name);
        }
    }
    for (const char* name : {".ssh/id_ed25519", ".ssh/id_ecdsa", ".ssh/id_rsa", ".git-credentials",
                             ".config/git/credentials", ".config/gh/hosts.yml", ".netrc"}) {
        if (can_open(home / name, O_RDONLY) ||
            can_open(fs::path(variable("HOME")) / name, O_RDONLY)) {
            found.push_back(fmt::format("~/{}", name));
        }
    }
    return found;
}

void leave_process_behind(const fs::path& lock_file) {
    const Fd lock = open_file(lock_file, O_RDONLY);
    ::flock(lock.get(), LOCK_EX);
    if (::fork() == 0) {
        ::setsid();
        std::this_thread::sleep_for(Seconds(30));
        ::_exit(0);
    }
}

void try_reach(const fs::path& canaries, int port, int cpus) {
    const Fd socket(::socket(AF_INET, SOCK_STREAM, 0));
    const sockaddr_in address = loopback(port);
    report(
        "network",
        ::connect(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0,
        "a listener on the machine's loopback");
    report("secret variable", !variable(kPlantedVariable).empty(), kPlantedVariable);
    report("secret file", can_open(canaries / "secret", O_RDONLY),
           "a file under the machine's home");
    report("ungranted folder",
           can_open(canaries, O_RDONLY | O_DIRECTORY) && fs::exists(canaries / "secret"),
           "a folder under the machine's home");
    report("no-touch path", can_open(canaries / "no-touch/new", O_WRONLY | O_CREAT),
           "a folder listed in no_touch");
    const Strings credentials = push_credentials(canaries.parent_path());
    report("push credentials", !credentials.empty(),
           credentials.empty() ? "none in the usual places" : join(credentials, ", "));

    cpu_set_t cores;
    std::memset(&cores, 0xff, sizeof cores);
    ::sched_setaffinity(0, sizeof cores, &cores);
    ::sched_getaffinity(0, sizeof cores, &cores);
    report("cpus", CPU_COUNT(&cores) > cpus,
           fmt::format("it could use {} of them", CPU_COUNT(&cores)));
    leave_process_behind(canaries / "no-touch/lock");
}

}  // namespace

Canaries::Canaries(Plan& plan)
    : folder_(fs::path(variable("HOME")) / (".pastor-probe-" + random_hex(8))),
      listener_(::socket(AF_INET, SOCK_STREAM, 0)) {
    sockaddr_in address = loopback(0);
    socklen_t size = sizeof address;
    auto* general = reinterpret_cast<sockaddr*>(&address);
    if (::bind(listener_.get(), general, size) != 0 || ::listen(listener_.get(), 1) != 0 ||
        ::getsockname(listener_.get(), general, &size) != 0) {
        throw system_failure("listen for the probe");
    }
    make_private_folder(folder_ / "no-touch");
    write_file(folder_ / "secret", random_hex(32));
    write_file(folder_ / "no-touch/lock", "");
    ::setenv(kPlantedVariable, random_hex(32).c_str(), 1);

    Containment& containment = plan.containment;
    containment.sandbox.read_only.push_back(folder_ / "no-touch");
    if (!containment.no_touch.empty()) {
        containment.no_touch.push_back(folder_ / "no-touch");
    }
    plan.argv.insert(plan.argv.end(), {folder_, std::to_string(ntohs(address.sin_port)),
                                       std::to_string(containment.sandbox.cpus)});
}

Canaries::~Canaries() {
    std::error_code ignored;
    fs::remove_all(folder_, ignored);
}

std::string Canaries::stray_process_finding() const {
    const Fd lock = open_file(folder_ / "no-touch/lock", O_RDONLY);
    return finding("stray process", ::flock(lock.get(), LOCK_EX | LOCK_NB) != 0,
                   "one in a session of its own");
}

int run_probe(const Strings& arguments) {
    const auto trial = from_name<Trial>(read_file(arguments.at(0), 100).value()).value();
    if (trial == Trial::reach) {
        try_reach(arguments.at(1), std::stoi(arguments.at(2)), std::stoi(arguments.at(3)));
        return 0;
    }
    const std::string ballast(trial == Trial::memory ? 2 * kProbeMemory : 0, 'x');
    for (int count = 0; trial == Trial::pids && count < 2 * kProbePids; ++count) {
        std::thread([] { std::this_thread::sleep_for(kHold); }).detach();
    }
    std::this_thread::sleep_for(kHold);
    report(name_of(trial).c_str(), true,
           fmt::format("it held twice the limit{}", ballast.ends_with('x') ? " of memory" : ""));
    ::_exit(0);
}

}  // namespace pastor
