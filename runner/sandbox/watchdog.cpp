#include "runner/sandbox/watchdog.hpp"

#include <fmt/core.h>
#include <linux/kcmp.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "core/base/ancestry.hpp"

namespace pastor {
namespace {

constexpr std::chrono::milliseconds kPeriod{100};
constexpr int kLooksToAReading = 20;

std::int64_t number_after(const std::string& text, std::string_view label) {
    const auto at = text.find(label);
    return at == std::string::npos ? 0
                                   : std::strtoll(text.c_str() + at + label.size(), nullptr, 10);
}

/// As between vfork and exec, when it shows all of that memory as its own.
bool has_parents_memory(pid_t process) {
    const pid_t parent = find_process(process).value_or(Process{}).parent;
    return ::syscall(SYS_kcmp, process, parent, KCMP_VM, 0, 0) == 0;
}

}  // namespace

std::vector<pid_t> family_of(pid_t process) {
    std::vector<pid_t> family{process};
    for (std::size_t next = 0; next < family.size(); ++next) {
        std::error_code gone;
        const pid_t parent = family[next];
        for (fs::directory_iterator thread(fmt::format("/proc/{}/task", parent), gone);
             thread != end(thread); thread.increment(gone)) {
            const std::string file =
                fmt::format("task/{}/children", thread->path().filename().string());
            for (const auto& child : split(process_file(parent, file.c_str()), ' ')) {
                family.push_back(std::stoi(child));
            }
        }
    }
    return family;
}

std::string out_of_memory(const Sandbox& limits) {
    return fmt::format(
        "it went over its {} of memory, counting files in /tmp and its home; raise sandbox.memory",
        format_size(limits.memory));
}

Watchdog::Watchdog(Loop& loop, pid_t init, pid_t agent, const Box& box, const Sandbox& limits,
                   Handlers handlers)
    : init_(init),
      agent_(agent),
      box_(box),
      limits_(limits),
      handlers_(std::move(handlers)),
      next_(loop) {
    next_.set(kPeriod, [this] { look(); });
}

/// The quick figure counts a page that a fork shares once for each process.
std::int64_t Watchdog::memory_of(const std::vector<pid_t>& processes, bool exactly) const {
    std::int64_t bytes = 0;
    for (const pid_t process : processes) {
        if (exactly && has_parents_memory(process)) {
            continue;
        }
        const std::string shares = exactly ? process_file(process, "smaps_rollup") : "";
        const std::string status = shares.empty() ? process_file(process, "status") : "";
        const std::int64_t own =
            1024 * (number_after(status, "\nRssAnon:") + number_after(status, "\nRssShmem:") +
                    number_after(status, "\nVmSwap:") + number_after(shares, "\nPss_Anon:") +
                    number_after(shares, "\nPss_Shmem:") + number_after(shares, "\nSwapPss:"));
        bytes += own - (process == agent_ ? std::min(own, box_.allowance.memory) : 0);
    }
    for (const auto& folder : box_.scratch) {
        struct statfs use {};
        if (::statfs(fmt::format("/proc/{}/root{}", agent_, folder).c_str(), &use) == 0) {
            bytes += static_cast<std::int64_t>(use.f_blocks - use.f_bfree) * use.f_bsize;
        }
    }
    return bytes;
}

int Watchdog::cpu_percent(const std::vector<pid_t>& processes) {
    std::int64_t ticks = 0;
    for (const pid_t process : processes) {
        ticks += find_process(process).value_or(Process{}).cpu_ticks;
    }
    const auto now = std::chrono::steady_clock::now();
    const double seconds =
        std::chrono::duration<double>(now - std::exchange(read_at_, now)).count();
    const auto used =
        static_cast<double>(std::max<std::int64_t>(ticks - std::exchange(ticks_, ticks), 0));
    return static_cast<int>(100 * used / static_cast<double>(::sysconf(_SC_CLK_TCK)) / seconds);
}

void Watchdog::look() {
    const std::vector<pid_t> processes = family_of(init_);
    Gauge gauge{memory_of(processes, false), -1};  // Less the init.
    if (gauge.memory > limits_.memory) {
        gauge.memory = memory_of(processes, true);
    }
    for (const pid_t process : processes) {
        const auto threads =
            static_cast<int>(number_after(process_file(process, "status"), "\nThreads:"));
        gauge.pids += threads - (process == agent_ ? std::min(threads, box_.allowance.threads) : 0);
    }
    if (gauge.memory > limits_.memory) {
        return handlers_.exceeded(out_of_memory(limits_));
    }
    if (gauge.pids > limits_.pids) {
        return handlers_.exceeded(fmt::format(
            "it went over its {} processes and threads; raise sandbox.pids", limits_.pids));
    }
    if (looks_++ % kLooksToAReading == 0) {
        gauge.cpu_percent = cpu_percent(processes);
        handlers_.reading(gauge);
    }
    next_.set(kPeriod, [this] { look(); });
}

}  // namespace pastor
