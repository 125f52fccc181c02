#include "core/tasks/workspace.hpp"

#include "core/base/json.hpp"
#include "core/base/text.hpp"

namespace pastor {

template <>
constexpr const char* kJsonKey<&Workspace::pending> = "wish";

PASTOR_JSON_FIELDS(PendingDelivery, branch, destination, by, with_untracked, collected)
PASTOR_JSON_FIELDS(Workspace, state, checkout, changes, pending, bundle_bytes, has_bundle, kept_as,
                   error, diff_bytes, kept_by, removal, left, stays, wants_bundle, no_bundle,
                   kept_tip, removal_error)

bool is_ref_name(std::string_view name) {
    const Strings parts = split(name, '/');
    return !name.empty() && name.size() <= 200 && printable_line(name) == name &&
           join(parts, "/") == name && name.find_first_of(" ~^:?*[\\") == std::string_view::npos &&
           name.find("..") == std::string_view::npos && name.find("@{") == std::string_view::npos &&
           name[0] != '-' && name[0] != '+' && name.back() != '.' &&
           std::none_of(parts.begin(), parts.end(), [](const std::string& part) {
               return part.starts_with('.') || part.ends_with(".lock");
           });
}

}  // namespace pastor
