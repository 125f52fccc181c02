#include "core/events/change.hpp"

#include "core/base/json.hpp"

namespace pastor {
namespace {

constexpr const char* kRemovedKeys = "-";

}  // namespace

Json change_between(const Json& before, const Json& after) {
    Json change = Json::object();
    for (const auto& [key, value] : after.get_ref<const Json::object_t&>()) {
        const auto old = before.find(key);
        if (old == before.end()) {
            change[key] = value;
        } else if (*old != value) {
            change[key] =
                old->is_object() && value.is_object() ? change_between(*old, value) : value;
        }
    }
    for (const auto& [key, value] : before.get_ref<const Json::object_t&>()) {
        if (!after.contains(key)) {
            change[kRemovedKeys].push_back(key);
        }
    }
    return change;
}

void apply_change(Json& object, const Json& change) {
    for (const auto& [key, value] : change.get_ref<const Json::object_t&>()) {
        if (key == kRemovedKeys) {
            for (const Json& removed : value) {
                object.erase(removed.get<std::string>());
            }
        } else if (Json& field = object[key]; field.is_object() && value.is_object()) {
            apply_change(field, value);
        } else {
            field = value;
        }
    }
}

}  // namespace pastor
