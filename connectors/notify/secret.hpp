#pragma once

#include "connectors/steps.hpp"
#include "core/base/error.hpp"
#include "core/base/process.hpp"

namespace pastor::connectors {

/// The value of a variable that a notifier names; "" if it names none.
inline std::string notifier_secret(const std::optional<std::string>& name) {
    std::string value(trim(name ? variable(name->c_str()) : ""));
    if (name && value.empty()) {
        throw Error(kNeedsFix,
                    "{} is not set; put it in connectors/notifier/.env, in pastor's config folder",
                    *name);
    }
    return value;
}

}  // namespace pastor::connectors
