#pragma once

#include "connectors/github/github.hpp"

namespace pastor::connectors {

/// Gitea's API is modelled on GitHub's, so this has only what differs.
class Gitea : public GitHub {
public:
    using GitHub::GitHub;

    std::string what_access_takes() const override { return "an admin of the repo"; }
    IssueHistory history_of(const Issue& issue, const std::string& label) override;
    /// It does not tell an edit from a comment.
    bool is_unedited_since(const Issue& /*issue*/, Time /*time*/) override { return false; }
    std::vector<Post> reviews(std::int64_t number,
                              const std::function<bool(const std::string&)>& is_new) override;
    Pull open_pull(const std::string& branch, const PullFields& fields) override;
    void edit_pull(const Pull& pull, const PullFields& fields) override;
    CiChecks checks_on(const std::string& ref) override;
    std::string log_of(const CiCheck& check) override;

protected:
    std::vector<Probe> probes(const TokenDuties& duties) override;
    const char* by_update() const override { return "recentupdate"; }
    Seconds pause_after_comment() const override { return Seconds(0); }
    Pull pull_in(const Json& json) const override;
};

}  // namespace pastor::connectors
