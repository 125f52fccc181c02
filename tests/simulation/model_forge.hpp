#pragma once

#include "connectors/forge/poll.hpp"
#include "tests/simulation/model_repo.hpp"

namespace pastor::simulation {

constexpr const char* kCiLog = "error: the log's own words";
/// The check that fails on a broken base.
constexpr const char* kBasesCheck = "the base's check";

/// A repo as its API shows it: late, and with requests that take time and may fail.
class ModelForge : public connectors::Forge {
public:
    using Issue = connectors::Issue;
    using Post = connectors::Post;
    using Pull = connectors::Pull;

    /// `meanwhile` is whatever else happens while a request is on its way.
    ModelForge(Dice& dice, ModelRepo& repo, std::function<void()> meanwhile)
        : dice_(dice), repo_(repo), meanwhile_(std::move(meanwhile)) {}

    /// Each request begins with this, and each write ends with the second. Either may throw.
    void await_request();
    void await_answer();

    Issue as_listed(const ModelRepo::Page& page) const;
    /// A `ReadHistory`. Unlike the API, git is never behind.
    connectors::PullHistory read_history(
        const Pull& pull, const std::function<bool(const connectors::PullHistory&)>& wants_commits);

    const std::string& token() const override { return token_; }
    Time now() const override { return answered_at_; }
    std::string default_branch() override { return "main"; }
    connectors::Access access_of(const std::string& user) override;
    void each_issue(const connectors::IssueQuery& query,
                    const std::function<void(const Issue&)>& visit) override;
    std::optional<Issue> issue(std::int64_t number) override;
    std::vector<Post> conversation(std::int64_t number) override;
    std::vector<Post> conversations_since(Time time) override;
    std::vector<Post> reviews(std::int64_t number,
                              const std::function<bool(const std::string&)>& is_new) override;
    void comment(std::int64_t number, const std::string& text,
                 const std::string& reply_to) override;
    std::optional<Pull> pull(std::int64_t number) override;
    std::string ref_of_pull(std::int64_t number) const override { return std::to_string(number); }
    connectors::CiChecks checks_on(const std::string& ref) override;
    std::string log_of(const connectors::CiCheck& /*check*/) override { return kCiLog; }

    // No poll or comment needs the rest.
    void close_issue(std::int64_t) override { unused(); }
    std::vector<Check> check_permissions(const TokenDuties&) override { unused(); }
    std::string what_access_takes() const override { unused(); }
    std::optional<connectors::Activity> activity(bool, const std::string&) override { unused(); }
    connectors::IssueHistory history_of(const Issue&, const std::string&) override { unused(); }
    bool is_unedited_since(const Issue&, Time) override { unused(); }
    std::vector<Pull> pulls_from(const std::string&) override { unused(); }
    std::optional<std::int64_t> pull_of_ref(const std::string&) const override { unused(); }
    Pull open_pull(const std::string&, const connectors::PullFields&) override { unused(); }
    void edit_pull(const Pull&, const connectors::PullFields&) override { unused(); }
    void add_labels(std::int64_t, const Strings&) override { unused(); }
    void request_review(std::int64_t, const std::string&) override { unused(); }
    void set_status(const std::string&, const CommitStatus&) override { unused(); }

private:
    [[noreturn]] static void unused() { throw std::logic_error("the model forge lacks that"); }
    std::vector<Post> shown(const ModelRepo::Page& page, bool reviews) const;

    Dice& dice_;
    ModelRepo& repo_;
    std::function<void()> meanwhile_;
    std::string token_ = "a-token";
    Time answered_at_;
};

}  // namespace pastor::simulation
