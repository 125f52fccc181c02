#pragma once

#include "core/protocol/checks.hpp"
#include "head/connectors/services.hpp"

namespace pastor {

/// Asks each forge that a job or a pull request uses whether the token may do what that needs.
class ForgeChecks {
public:
    /// `on_answer` follows each answer.
    ForgeChecks(JobServices& services, const std::function<void()>& on_answer);

    /// Those that have not answered yet are `not_checked`.
    std::vector<Check> checks() const;
    bool is_done() const { return awaited_ == 0; }

private:
    /// By the repo's address.
    std::map<std::string, std::vector<Check>> found_;
    int awaited_ = 0;
    std::vector<std::unique_ptr<RunningStep>> steps_;
};

}  // namespace pastor
