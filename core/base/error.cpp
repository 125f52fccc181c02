#include "core/base/error.hpp"

#include <cerrno>
#include <system_error>

namespace pastor {

Error system_failure(std::string_view action) {
    return {"runtime_error", "cannot {}: {}", action, std::generic_category().message(errno)};
}

std::string code_of(const std::exception& failure) {
    const auto* error = dynamic_cast<const Error*>(&failure);
    return error != nullptr ? error->code() : "runtime_error";
}

}  // namespace pastor
