#include "runner/sandbox/watchdog.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "core/base/ancestry.hpp"
#include "runner/sandbox/procfs.hpp"

namespace pastor {
namespace {

constexpr std::chrono::milliseconds kPeriod{100};
constexpr int kLooksToAReading = 20;

}  // namespace

event::Ended over_limit(SandboxLimit limit, const std::string& what) {
    return {.reason = fmt::format("{}; raise sandbox.{}", what, name_of(limit)), .limit = limit};
}

event::Ended out_of_memory(const Sandbox& limits) {
    return over_limit(
        SandboxLimit::memory,
        fmt::format("it went over its {} of memory, counting files in /tmp and its home",
                    format_size(limits.memory)));
}

Watchdog::Watchdog(Loop& loop, MemoryMeter memory, pid_t init, pid_t agent, const Box& box,
                   const Sandbox& limits, Handlers handlers)
    : memory_(std::move(memory)),
      init_(init),
      agent_(agent),
      box_(box),
      limits_(limits),
      handlers_(std::move(handlers)),
      next_(loop) {
    next_.set(kPeriod, [this] { look(); });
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
    Gauge gauge{memory_.measure(processes, limits_.memory), -1};  // Less the init.
    for (const pid_t process : processes) {
        const auto threads =
            static_cast<int>(number_after(process_file(process, "status"), "\nThreads:"));
        gauge.pids += threads - (process == agent_ ? std::min(threads, box_.allowance.threads) : 0);
    }
    if (gauge.memory > limits_.memory) {
        return handlers_.exceeded(out_of_memory(limits_));
    }
    if (gauge.pids > limits_.pids) {
        return handlers_.exceeded(
            over_limit(SandboxLimit::pids,
                       fmt::format("it went over its {} processes and threads", limits_.pids)));
    }
    if (looks_++ % kLooksToAReading == 0) {
        gauge.cpu_percent = cpu_percent(processes);
        handlers_.reading(gauge);
    }
    next_.set(kPeriod, [this] { look(); });
}

}  // namespace pastor
