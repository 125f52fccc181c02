#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "core/base/error.hpp"
#include "core/base/process.hpp"
#include "core/base/sockets.hpp"
#include "transport/pools/drivers.hpp"

namespace pastor::pools {
namespace {

constexpr const char* kEmulator = "qemu-system-x86_64";
constexpr std::string_view kReady = "pastor-ready";
constexpr std::size_t kSector = 512;
constexpr std::size_t kKeptConsole = 4096;

// In the machine's folder.
constexpr const char* kPort = "port.sock";
/// Locked by QEMU for as long as it lives, and holding its process id.
constexpr const char* kLife = "life";

std::string text_in(const fs::path& file) {
    return std::string(trim(read_file(file, 1 << 20).value_or("")));
}

Fd open_life(const Subject& subject) {
    return open_file(subject.folder.path / kLife, O_RDWR | O_CREAT);
}

bool is_running(const Fd& life) { return ::flock(life.get(), LOCK_SH | LOCK_NB) != 0; }

/// Returns the public half.
std::string make_key(const fs::path& file) {
    const Captured made = capture(
        {{"ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", file}}, Seconds(30));
    if (!made.succeeded) {
        throw Error("runtime_error", "ssh-keygen failed: {}", first_line(made.output));
    }
    return text_in(file.string() + ".pub");
}

/// A disk with what the guest's first process needs, as lines of sh.
void write_seed(const Subject& subject) {
    const fs::path& folder = subject.folder.path;
    write_file(folder / "known_hosts", fmt::format("vm {}\n", make_key(folder / "host_key")));
    const std::string user_key = make_key(folder / "user_key");
    std::string seed = fmt::format("host_key={}\nuser_key={}\nwait_script={}\n",
                                   shell_quote(text_in(folder / "host_key")), shell_quote(user_key),
                                   shell_quote(subject.wait_script()));
    seed.resize((seed.size() / kSector + 1) * kSector);
    write_file(folder / "seed", seed);
    fs::remove(folder / "host_key");
}

/// An emulated guest counts this computer's cycles. On a busy one it fails to time them, and hangs.
std::int64_t cycles_in_a_millisecond() {
#ifdef __x86_64__
    using Clock = std::chrono::steady_clock;
    const auto began = Clock::now();
    const auto before = __builtin_ia32_rdtsc();
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    const auto cycles = static_cast<std::int64_t>(__builtin_ia32_rdtsc() - before);
    return cycles * 1000 / ((Clock::now() - began) / std::chrono::microseconds(1));
#else
    return 1'000'000;
#endif
}

/// Descriptor 3 is the port's listener, and 4 the console.
Strings emulator_command(const driver::Qemu& driver, const std::string& name) {
    const fs::path image = driver.image;
    const bool has_kvm = ::access("/dev/kvm", R_OK | W_OK) == 0;
    const std::string root = replace_all((image / "root.img").native(), ",", ",,");
    const std::string clock =
        has_kvm ? "" : fmt::format(" tsc=reliable tsc_early_khz={}", cycles_in_a_millisecond());
    // clang-format off
    return {kEmulator, "-name", name,
            "-machine", fmt::format("microvm,rtc=on,accel={}", has_kvm ? "kvm" : "tcg"),
            "-cpu", "max", "-smp", std::to_string(driver.cpus),
            "-m", fmt::format("{}M", driver.memory >> 20),
            "-nodefaults", "-no-user-config", "-display", "none", "-nic", "none", "-no-reboot",
            "-sandbox", "on,obsolete=deny,elevateprivileges=deny,spawn=deny",
            "-kernel", image / "kernel", "-initrd", image / "initrd",
            "-append", "root=LABEL=pastor rw init=/sbin/pastor-init console=ttyS0 quiet "
                       "fsck.mode=skip panic=-1 reboot=t no_timer_check" + clock,
            // QEMU makes the overlay in TMPDIR, and unlinks it at once.
            "-drive", "id=root,if=none,format=raw,snapshot=on,file=" + root,
            "-device", "virtio-blk-device,drive=root",
            "-drive", "id=seed,if=none,format=raw,readonly=on,file=seed",
            "-device", "virtio-blk-device,drive=seed,serial=seed",
            "-chardev", "socket,id=port,fd=3,server=on,wait=off",
            "-device", "virtio-serial-device", "-device", "virtserialport,chardev=port",
            "-chardev", "socket,id=console,fd=4", "-serial", "chardev:console"};
    // clang-format on
}

/// Nobody reads the console after this, so a guest cannot fill the head's disk through it.
void await_boot(const Fd& console, const Subject& subject) {
    const Time deadline = current_time() + subject.lease.terms.start_timeout;
    std::string said;
    while (said.find(kReady) == std::string::npos) {
        pollfd readable{console.get(), POLLIN, 0};
        const auto left = std::clamp<std::int64_t>((deadline - current_time()).count(), 0, INT_MAX);
        const bool in_time = ::poll(&readable, 1, static_cast<int>(left)) > 0;
        const std::string more = in_time ? read_some(console.get()) : "";
        if (more.empty()) {
            const std::string words =
                trim(said).empty() ? text_in(subject.folder.path / "log") : said;
            throw Error("runtime_error", "the VM {}; its last words were \"{}\"",
                        in_time ? "ended as it started" : "did not boot within start_timeout",
                        trim(last_lines(trim(words), 1)));
        }
        said = std::string(last_chars(said, kKeptConsole)).append(more);
    }
}

}  // namespace

void create(const driver::Qemu& driver, const Subject& subject) {
    if (!find_program(kEmulator, variable("PATH"))) {
        throw Error("lacking", "the head has no {}; install qemu-system-x86", kEmulator);
    }
    if (!fs::exists(fs::path(driver.image) / "root.img")) {
        throw Error("lacking", "there is no image in {0}; build one with `pastor-vm-image {0}`",
                    driver.image);
    }
    const fs::path& folder = subject.folder.path;
    write_seed(subject);
    const Fd life = open_life(subject);
    ::flock(life.get(), LOCK_EX);
    const Fd log = open_file(folder / "log", O_WRONLY | O_CREAT);
    const Fd port = listen_at(folder / kPort);
    auto [console, guests_end] = make_socket_pair();
    // The process writes its own id before it becomes QEMU, so that no crash leaves one unnamed.
    Strings argv = emulator_command(driver, subject.lease.name);
    argv.insert(argv.begin(), {"/bin/sh", "-c", R"(echo $$ >&5 && exec "$@")", "sh"});
    spawn({argv,
           {{"PATH", variable("PATH")}, {"TMPDIR", folder}},
           folder,
           {-1, -1, log.get(), port.get(), guests_end.get(), life.get()}});
    guests_end = Fd();
    await_boot(console, subject);
}

void connect(const driver::Qemu& /*driver*/, const Subject& subject) {
    if (!is_running(open_life(subject))) {
        throw Error("gone", "the VM has ended");
    }
    fs::current_path(subject.folder.path);
    Strings argv{"ssh", "-F", "none", "-T", "-i", "user_key"};
    const std::string proxy =
        replace_all(shell_quote(own_executable().native()), "%", "%%") + " port .";
    for (const auto& option :
         Strings{"ProxyCommand=" + proxy, "ProxyUseFdpass=yes", "UserKnownHostsFile=./known_hosts",
                 "GlobalKnownHostsFile=none", "StrictHostKeyChecking=yes", "IdentitiesOnly=yes",
                 "IdentityAgent=none", "BatchMode=yes", "LogLevel=ERROR",
                 "KexAlgorithms=curve25519-sha256"}) {
        argv.insert(argv.end(), {"-o", option});
    }
    argv.insert(argv.end(), {"pastor@vm", "sh"});
    ::setenv("SHELL", "/bin/sh", 1);
    become(argv);
}

void pass_port(const Folder& folder) {
    send_packet(STDOUT_FILENO, {std::string(1, '\0'), connect_to(folder.path / kPort)});
}

void destroy(const driver::Qemu& /*driver*/, const Subject& subject) {
    const Fd life = open_life(subject);
    if (is_running(life)) {
        ::kill(std::stoi(read_some(life.get())), SIGKILL);
        ::flock(life.get(), LOCK_SH);
    }
}

}  // namespace pastor::pools
