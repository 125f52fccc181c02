#include "runner/link/spare_keepers.hpp"

#include "core/base/error.hpp"
#include "runner/keeper/assignment.hpp"
#include "runner/keeper/keeper_process.hpp"

namespace pastor {
namespace {

/// By then the last round has started, and no burst of rounds is under way.
constexpr std::chrono::milliseconds kQuiet{100};

}  // namespace

SpareKeepers::SpareKeepers(Loop& loop, fs::path claims, const StringMap& environment,
                           bool on_head_machine)
    : loop_(loop),
      claims_(std::move(claims)),
      environment_(environment),
      on_head_machine_(on_head_machine),
      quiet_(loop) {
    quiet_.set(kQuiet, [this] { keep_one_spare(); });
}

void SpareKeepers::assign(const RoundFolder& folder, const Plan& plan) {
    quiet_.set(kQuiet, [this] { keep_one_spare(); });
    for (Process& process : processes_) {
        if (process.is_spare && send_assignment(process.socket, folder, plan)) {
            process.is_spare = false;
            return;
        }
    }
    add(start_keeper(folder, plan, environment_, on_head_machine_).socket).is_spare = false;
}

SpareKeepers::Process& SpareKeepers::add(Fd socket) {
    const auto process = processes_.emplace(processes_.end());
    process->socket = socket.get();
    process->watch.emplace(loop_, std::move(socket), [this, process] { on_word(process); });
    return *process;
}

void SpareKeepers::on_word(Processes::iterator process) {
    if (read_some(process->socket, 1).empty()) {
        processes_.erase(process);
        return;
    }
    process->is_spare = true;
    processes_.splice(processes_.begin(), processes_, process);
    quiet_.set(kQuiet, [this] { keep_one_spare(); });
}

void SpareKeepers::keep_one_spare() {
    int spares = 0;
    processes_.remove_if([&](const Process& process) { return process.is_spare && ++spares > 1; });
    try {
        if (spares == 0) {
            add(spawn_keeper(claims_, environment_, on_head_machine_).socket);
        }
    } catch (const Error&) {
        // The next round tries again, and reports what comes of it.
    }
}

}  // namespace pastor
