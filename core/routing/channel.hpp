#pragma once

#include <array>

namespace pastor {

/// The state of a machine's link. `connecting` is the first attempt only; later ones happen while
/// the machine is `lost`.
enum class Channel { connecting, connected, lost, unsupported };
constexpr auto names(Channel) {
    return std::array{"connecting", "connected", "lost", "unsupported"};
}

}  // namespace pastor
