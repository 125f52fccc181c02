#include "core/routing/board.hpp"

#include <fmt/core.h>

namespace pastor {

std::optional<std::string> lack_of_room(const Machine& machine, const Room& room, bool for_agent) {
    constexpr std::int64_t kGigabyte = 1 << 30;
    if (room.disk < kFullDiskBytes) {
        return "its disk is full";
    }
    const LeastRoom& least = machine.least_room;
    for (const auto& [what, free, limit] :
         {std::tuple{"disk", room.disk, least.disk.value_or(for_agent ? 4 * kGigabyte : 0)},
          {"memory", room.memory, least.memory.value_or(for_agent ? kGigabyte : 0)}}) {
        if (free < limit) {
            return fmt::format("less {0} is free than min_{0} = {1}", what, format_size(limit));
        }
    }
    return std::nullopt;
}

const MachineState& Board::state_of(const std::string& machine) const {
    static const MachineState unheard_of;
    const auto found = machines.find(machine);
    return found != machines.end() ? found->second : unheard_of;
}

}  // namespace pastor
