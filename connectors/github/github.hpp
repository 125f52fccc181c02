#pragma once

#include <set>

#include "connectors/github/rest.hpp"

namespace pastor::connectors {

/// github.com and GitHub Enterprise.
class GitHub : public Forge {
public:
    explicit GitHub(RestRepo rest) : rest_(std::move(rest)) {}

    // In access.cpp.
    const std::string& token() const override { return rest_.token(); }
    Time now() const override { return rest_.now(); }
    std::vector<Check> check_permissions(const TokenDuties& duties) override;
    Access access_of(const std::string& user) override;
    std::string what_access_takes() const override { return "push access to the repo"; }

    // In issues.cpp.
    std::optional<Activity> activity(bool pulls_only, const std::string& version) override;
    void each_issue(const IssueQuery& query,
                    const std::function<void(const Issue&)>& visit) override;
    std::optional<Issue> issue(std::int64_t number) override;
    void close_issue(std::int64_t number) override;
    IssueHistory history_of(const Issue& issue, const std::string& label) override;
    bool is_unedited_since(const Issue& issue, Time time) override;

    // In comments.cpp.
    std::vector<Post> conversation(std::int64_t number) override;
    std::vector<Post> conversations_since(Time time) override;
    std::vector<Post> reviews(std::int64_t number,
                              const std::function<bool(const std::string&)>& is_new) override;
    void comment(std::int64_t number, const std::string& text,
                 const std::string& reply_to) override;

    // In pulls.cpp.
    std::string default_branch() override;
    std::optional<Pull> pull(std::int64_t number) override;
    std::vector<Pull> pulls_from(const std::string& branch) override;
    std::string ref_of_pull(std::int64_t number) const override;
    std::optional<std::int64_t> pull_of_ref(const std::string& ref) const override;
    Pull open_pull(const std::string& branch, const PullFields& fields) override;
    void edit_pull(const Pull& pull, const PullFields& fields) override;
    void add_labels(std::int64_t number, const Strings& labels) override;
    void request_review(std::int64_t number, const std::string& user) override;

    // In ci.cpp.
    CiChecks checks_on(const std::string& ref) override;
    std::string log_of(const CiCheck& check) override;
    void set_status(const std::string& commit, const CommitStatus& status) override;

protected:
    /// A request that shows whether the token has a permission. One that writes has an empty body,
    /// which the forge turns down as invalid only after it has checked the token.
    struct Probe {
        bool is_needed;
        const char* purpose;
        const char* method;
        std::string path;
        const char* permission;
    };
    virtual std::vector<Probe> probes(const TokenDuties& duties);

    /// The value of `sort` that puts the latest update first.
    virtual const char* by_update() const { return "updated"; }
    /// GitHub asks for a second between writes.
    virtual Seconds pause_after_comment() const { return Seconds(1); }
    virtual Pull pull_in(const Json& json) const;
    static Issue issue_in(const Json& json, bool is_pull);
    /// `id_prefix` tells apart the kinds that a forge numbers separately.
    static Post post_in(const Json& json, Post::Kind kind, const char* id_prefix);
    /// Nothing for one that has not been submitted.
    static std::optional<Post> review_in(const Json& json);
    CiChecks statuses_on(const std::string& ref);

    RestRepo& rest() { return rest_; }

private:
    std::set<std::string> resolved_threads(std::int64_t number);
    Json about(std::int64_t number) const;
    bool sees_all_checks();
    std::vector<Json> workflow_runs_on(const std::string& ref);
    /// These have the id of their check suite as their key.
    std::multimap<std::int64_t, CiCheck> check_runs_on(const std::string& ref);
    std::vector<CiCheck> jobs_of(const Json& run);

    RestRepo rest_;
    bool may_read_check_runs_ = true;
};

}  // namespace pastor::connectors
