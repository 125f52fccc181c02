#pragma once

#include "connectors/forge/forge.hpp"
#include "core/base/json_fwd.hpp"

namespace pastor::connectors {

/// All of a pull request but its commits: its text, proof, status, labels, reviewers and the link
/// on its issue. Each part may be done again.
class PullPage {
public:
    /// `input` is a push's.
    PullPage(Forge& forge, const Json& input);

    Pull open(const std::string& branch, const std::string& base_branch);
    bool has_opened(const Pull& pull) const;

    /// For a pull request whose latest commit is now `tip`.
    PushedPull complete(const Pull& pull, const std::string& tip);

    /// Zero unless the issue is in the same repo.
    std::int64_t own_issue() const;

private:
    /// What is not essential: if the forge turns it down, that is a warning.
    void attempt(const std::string& what, const std::function<void()>& work);
    std::string closing_line() const;
    std::string body_with(const std::string& description) const;
    void update(const Pull& pull);
    void link_from_issue(const Pull& pull);

    Forge& forge_;
    const Json& input_;
    Destination destination_;
    PullDetails details_;
    std::string marker_;
    bool is_forced_;
    Strings warnings_;
};

PushedPull pushed_to(const Pull& pull);

/// `body` with this proof in place of the one that it has, or else at its end.
std::string with_proof(const std::string& body, const std::string& proof);

}  // namespace pastor::connectors
