#include "core/config/address.hpp"

namespace pastor {

std::string Address::endpoint() const {
    if (kind == Kind::local || kind == Kind::pull) {
        return kind == Kind::local ? "local" : "pull";
    }
    return kind == Kind::ssh ? ssh : join(command, " ");
}

std::string Address::place() const {
    return runner_dir ? endpoint() + " in " + *runner_dir : endpoint();
}

}  // namespace pastor
