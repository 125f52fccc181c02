#include "runner/sandbox/memory_meter.hpp"

#include <fmt/core.h>
#include <linux/kcmp.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "core/base/ancestry.hpp"
#include "runner/sandbox/procfs.hpp"

namespace pastor {
namespace {

constexpr int kMostLooksWithoutSearch = 20;
/// About what the kernel keeps for a file in memory, and for a message or a semaphore.
constexpr std::int64_t kInodeBytes = 1024;
constexpr std::int64_t kIpcItemBytes = 64;
/// So that no sum overflows.
constexpr std::int64_t kMostMapped = std::int64_t{1} << 50U;

/// As between vfork and exec, when it shows all of that memory as its own.
bool has_parents_memory(pid_t process) {
    const pid_t parent = find_process(process).value_or(Process{}).parent;
    return ::syscall(SYS_kcmp, process, parent, KCMP_VM, 0, 0) == 0;
}

std::int64_t machines_shared_memory() {
    return 1024 * number_after(read_file("/proc/meminfo", 1 << 16).value_or(""), "\nShmem:");
}

struct Resident {
    pid_t process = 0;
    /// The one to ask, since a process whose first thread has ended shows no memory and no files.
    pid_t thread = 0;
    std::int64_t own = 0;
    std::int64_t shared = 0;
    std::int64_t page_tables = 0;
};

/// This counts a page that a fork shares once for each process.
Resident resident_of(pid_t process) {
    pid_t thread = process;
    std::string status = process_file(process, "status");
    if (status.find("\nRssAnon:") == std::string::npos) {
        std::error_code gone;
        for (fs::directory_iterator other(fmt::format("/proc/{}/task", process), gone);
             other != end(other) && thread == process; other.increment(gone)) {
            thread = std::stoi(other->path().filename());
        }
        status = process_file(thread, "status");
    }
    return {process, thread,
            1024 * (number_after(status, "\nRssAnon:") + number_after(status, "\nVmSwap:")),
            1024 * number_after(status, "\nRssShmem:"), 1024 * number_after(status, "\nVmPTE:")};
}

/// Read anew: the process may have been a vfork's child at the first look, and have ended since.
Resident exact_resident_of(pid_t process) {
    if (has_parents_memory(process)) {
        return {};
    }
    Resident resident = resident_of(process);
    if (const auto shares = process_file(resident.thread, "smaps_rollup"); !shares.empty()) {
        resident.own =
            1024 * (number_after(shares, "\nPss_Anon:") + number_after(shares, "\nSwapPss:"));
        resident.shared = 1024 * number_after(shares, "\nPss_Shmem:");
    }
    return resident;
}

/// For each shared mapping of memory with no name, raises its inode's entry to where it ends.
void add_mappings(const std::string& maps, std::map<ino_t, std::int64_t>& lengths) {
    for (const auto& line : split(maps, '\n')) {
        const auto name = std::min(line.find_first_of("/["), line.size());
        const std::string_view file = std::string_view(line).substr(name);
        if (!file.starts_with("/memfd:") && !file.starts_with("/dev/zero (deleted)") &&
            !file.starts_with("[anon_shmem:")) {
            continue;
        }
        // "START-END RIGHTS OFFSET DEVICE INODE NAME"; see proc(5).
        const Strings fields = split(line.substr(0, name), ' ');
        const Strings range = split(fields.at(0), '-');
        const auto hex = [](const std::string& text) { return std::stoull(text, nullptr, 16); };
        const auto end = std::min<std::uint64_t>(
            hex(range.at(1)) - hex(range.at(0)) + hex(fields.at(2)), kMostMapped);
        std::int64_t& length = lengths[std::stoull(fields.at(4))];
        length = std::max(length, static_cast<std::int64_t>(end));
    }
}

/// The sum of each named column of a table in /proc/sysvipc, times its weight.
std::int64_t sum_of_columns(const Fd& table, const std::map<std::string, std::int64_t>& weights) {
    if (::lseek(table.get(), 0, SEEK_SET) != 0) {
        return 0;
    }
    const Strings rows = split(read_all(table.get(), SIZE_MAX, "a table of IPC objects"), '\n');
    const Strings titles = split(rows.empty() ? "" : rows[0], ' ');
    std::int64_t sum = 0;
    for (std::size_t row = 1; row < rows.size(); ++row) {
        const Strings cells = split(rows[row], ' ');
        for (std::size_t at = 0; at < std::min(cells.size(), titles.size()); ++at) {
            if (const auto weight = weights.find(titles[at]); weight != weights.end()) {
                sum += weight->second * std::stoll(cells[at]);
            }
        }
    }
    return sum;
}

}  // namespace

MemoryMeter::MemoryMeter(pid_t agent, const Box& box, const Namespaces& inside)
    : agent_(agent),
      box_(box),
      segments_(inside.open(Namespaces::Want::shared_memory)),
      queues_(inside.open(Namespaces::Want::message_queues)),
      semaphores_(inside.open(Namespaces::Want::semaphores)),
      least_shared_(machines_shared_memory()) {}

void MemoryMeter::find_nameless(const std::vector<pid_t>& processes) {
    std::map<ino_t, std::int64_t> held;
    std::map<ino_t, std::int64_t> lengths;
    memfds_ = mappings_ = 0;
    for (const pid_t process : processes) {
        const Resident resident = resident_of(process);
        for (const NamelessFile& file : nameless_files_of(resident.thread)) {
            if (file.is_memfd && held.emplace(file.inode, file.bytes).second) {
                memfds_ += file.bytes;
            }
        }
        const std::string maps = process_file(resident.thread, "maps");
        mappings_ += maps.empty() ? resident.shared : 0;
        add_mappings(maps, lengths);
    }
    for (const auto& [inode, length] : lengths) {
        mappings_ = std::min(mappings_ + (held.contains(inode) ? 0 : length), kMostMapped);
    }
}

std::int64_t MemoryMeter::in_folders() const {
    std::int64_t bytes = 0;
    const pid_t thread = resident_of(agent_).thread;
    for (const auto& folder : box_.scratch) {
        struct statfs use {};
        if (::statfs(fmt::format("/proc/{}/root{}", thread, folder).c_str(), &use) == 0) {
            bytes += static_cast<std::int64_t>(use.f_blocks - use.f_bfree) * use.f_bsize +
                     static_cast<std::int64_t>(use.f_files - use.f_ffree) * kInodeBytes;
        }
    }
    return bytes;
}

std::int64_t MemoryMeter::in_system_v() const {
    return sum_of_columns(segments_, {{"rss", 1}, {"swap", 1}}) +
           sum_of_columns(queues_, {{"cbytes", 1}, {"qnum", kIpcItemBytes}}) +
           sum_of_columns(semaphores_, {{"nsems", kIpcItemBytes}});
}

std::int64_t MemoryMeter::measure(const std::vector<pid_t>& processes, std::int64_t limit) {
    const std::int64_t machine = machines_shared_memory();
    least_shared_ = std::min(least_shared_, machine);
    if (std::abs(machine - shared_when_found_) > limit / 64 ||
        ++looks_since_found_ >= kMostLooksWithoutSearch) {
        find_nameless(processes);
        shared_when_found_ = machine;
        looks_since_found_ = 0;
    }
    std::vector<Resident> residents(processes.size());
    std::transform(processes.begin(), processes.end(), residents.begin(), resident_of);
    const std::int64_t elsewhere = in_folders() + in_system_v();
    const auto total = [&] {
        const std::int64_t files = elsewhere + memfds_;
        std::int64_t own = 0;
        std::int64_t shared = 0;
        for (const Resident& each : residents) {
            const std::int64_t bytes = each.own + each.page_tables;
            own += bytes - (each.process == agent_ ? std::min(bytes, box_.allowance.memory) : 0);
            shared += each.shared;
        }
        // Nothing tells how full such a mapping is, once its pages are out of the page tables. They
        // can only be part of what the machine's shared memory has grown by.
        return own + files + std::min(mappings_, std::max(shared, machine - least_shared_ - files));
    };
    if (total() > limit) {
        find_nameless(processes);
        std::transform(processes.begin(), processes.end(), residents.begin(), exact_resident_of);
    }
    return total();
}

}  // namespace pastor
