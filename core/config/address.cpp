#include "core/config/address.hpp"

namespace pastor {

std::string Address::endpoint() const {
    if (kind == Kind::local || kind == Kind::pull) {
        return kind == Kind::local ? "local" : "pull";
    }
    return kind == Kind::ssh ? ssh : join(command, " ");
}

}  // namespace pastor
