#include "core/policy/containment.hpp"

namespace pastor {

bool is_repo_address(std::string_view repo) {
    return repo.starts_with("https://") || repo.starts_with("http://");
}

}  // namespace pastor
