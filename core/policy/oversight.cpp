#include "core/policy/oversight.hpp"

#include "core/base/text.hpp"

namespace pastor {

std::set<Approvals> Oversight::in_force(const std::optional<Mode>& mode) const {
    std::set<Approvals> deciding;
    if (asks_about_all()) {
        deciding.insert(Approvals::all);
    }
    if (refuses(mode)) {
        deciding.insert(Approvals::refuse);
    }
    if (deciding.empty()) {
        deciding.insert(asks_a_model() ? Approvals::automatic : Approvals::risky);
    }
    return deciding;
}

std::string Oversight::approvals_name(const std::optional<Mode>& mode) const {
    Strings words;
    for (const Approvals policy : in_force(mode)) {
        words.push_back(name_of(policy));
    }
    return join(words, ", ");
}

}  // namespace pastor
