#pragma once

#include "connectors/github/forge.hpp"

namespace pastor::connectors {

struct Pull {
    std::int64_t number = 0;
    std::string url;
    std::string body;
    bool is_open = false;
    bool is_from_fork = false;
    std::string head_branch;
    std::string head_commit;
    std::string base_branch;

    std::string ref() const { return fmt::format("refs/pull/{}/head", number); }
    bool is_from(const std::string& branch) const { return !is_from_fork && head_branch == branch; }
};

/// Open or not, from that branch of the repository itself. The newest is first.
std::vector<Pull> pulls_from(Forge& forge, const std::string& branch);

/// The one that a ref such as `refs/pull/7/head` belongs to, if it is such a ref.
std::optional<Pull> pull_of_ref(Forge& forge, const std::string& ref);

/// Opens a draft, with the `title`, `body` and `marker` of a push's input. Returns its address.
std::string open_pull(Forge& forge, const Json& input, const std::string& branch,
                      const std::string& base_branch);

}  // namespace pastor::connectors
