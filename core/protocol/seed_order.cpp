#include "core/protocol/seed_order.hpp"

#include "core/base/json.hpp"

namespace pastor {

PASTOR_JSON_FIELDS(SeedOrder, repo, ref, commit, foundation, known, copy)

std::optional<Strings> files_to_copy(const Preparation& preparation,
                                     const Containment& containment) {
    const bool has_table = !preparation.repo.name.empty();
    return preparation.may_copy && (has_table || !containment.enclosed())
               ? std::optional(preparation.repo.copy)
               : std::nullopt;
}

}  // namespace pastor
