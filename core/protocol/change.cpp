#include "core/protocol/change.hpp"

#include "core/base/json.hpp"

namespace pastor {

PASTOR_JSON_FIELDS(Change, task, foundation, base, tip, is_pushed, merges_base)

bool is_commit_id(std::string_view text) {
    return text.size() >= 40 && text.find_first_not_of("0123456789abcdef") == std::string::npos;
}

}  // namespace pastor
