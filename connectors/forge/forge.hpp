#pragma once

#include <functional>
#include <memory>

#include "core/forge/push.hpp"
#include "core/forge/states.hpp"
#include "core/protocol/checks.hpp"

namespace pastor::connectors {

/// An issue, or a pull request as a listing has it.
struct Issue {
    std::int64_t number = 0;
    std::string title = {};
    std::string body = {};
    std::string url = {};
    /// Empty for a deleted account.
    std::string author = {};
    Strings labels = {};
    bool is_open = true;
    bool is_pull = false;
    bool may_have_comments = true;
    Time created_at = {};
    Time updated_at = {};
    /// Only in a listing of pull requests.
    std::string head_commit = {};
    std::string base_branch = {};
};

struct IssueQuery {
    bool pulls_only = false;
    /// "open", "closed" or "all". A forge may give more than these two ask for.
    std::string state = "all";
    std::string label = {};
    std::optional<Time> updated_since = {};
};

/// A cheap look at whether anything at all has happened.
struct Activity {
    /// To be given back at the next look. Empty if the forge has none.
    std::string version;
    Time newest;
};

/// What has been done to an issue, as far as vetting needs to know.
struct IssueHistory {
    /// Who last applied the label, if that is still on.
    std::string labelled_by = {};
    Time labelled_at = {};
    /// Whether it got a new title or new commits after that; and when it last did.
    bool changed_after_label = false;
    Time changed_at = {};
};

/// Anything that someone has written on an issue or a pull request.
struct Post {
    enum class Kind { conversation, line, review, approval, change_request };

    /// Unique within its thread, whatever its kind.
    std::string id = {};
    Kind kind = Kind::conversation;
    std::int64_t thread = 0;
    std::string author = {};
    bool is_by_bot = false;
    Time at = {};
    Time edited_at = {};
    std::string text = {};
    /// It has been dismissed or resolved.
    bool is_settled = false;
    // For one on a line.
    std::string path = {};
    std::int64_t line = 0;
    /// The `id` of the review that it came with.
    std::string review = {};
    /// What `Forge::comment` takes to reply to it. Empty if the forge cannot.
    std::string reply_to = {};
};

struct Pull {
    Issue issue = {};
    bool is_merged = false;
    bool is_draft = false;
    bool is_from_fork = false;
    std::string head_branch = {};
    /// A commit of the base, as it was not long ago.
    std::string base_commit = {};
    /// Nothing while the forge does not know, or if it does not say.
    std::optional<bool> has_conflict = {};

    bool is_from(const std::string& branch) const { return !is_from_fork && head_branch == branch; }
};

/// A new pull request has all three texts. An edit has only what is to change.
struct PullFields {
    std::optional<std::string> title = {};
    std::optional<std::string> body = {};
    std::optional<std::string> base = {};
    /// An edit never makes it a draft again.
    bool ready = false;
};

/// A check run, a job or a commit status.
struct CiCheck {
    /// The same on each commit, whatever started it there.
    std::string name;
    CiState state = CiState::pending;
    std::string summary = {};
    /// It is `pending`, for a newer run, unless another check has failed and so cut it short.
    bool is_cancelled = false;
    /// These are for the forge's own `log_of`.
    std::int64_t id = 0;
    bool is_job = false;
    bool has_annotations = false;
    std::string url = {};
};

struct CiChecks {
    std::vector<CiCheck> checks = {};
    /// Why there may be more.
    std::optional<std::string> unread = {};
};

enum class Access { write, none, unknown };

/// The code of an `Error` for a request that the forge has turned down, and would again.
constexpr const char* kTurnedDown = "turned_down";

/// One repository on a forge. All that is particular to GitHub or Gitea is behind this. Each
/// function throws an `Error` that names the fix, or `RateLimited`.
class Forge {
public:
    Forge() = default;
    Forge(const Forge&) = delete;
    Forge& operator=(const Forge&) = delete;
    virtual ~Forge() = default;

    /// Empty if there is none.
    virtual const std::string& token() const = 0;
    /// The forge's clock at its latest answer.
    virtual Time now() const = 0;
    virtual std::string default_branch() = 0;
    /// One for each permission that the token lacks, or else one that is `ok`. It changes nothing
    /// there.
    virtual std::vector<Check> check_permissions(const TokenDuties& duties) = 0;

    virtual Access access_of(const std::string& user) = 0;
    /// What the token's user must be for that to be known, such as "an admin of the repo".
    virtual std::string what_access_takes() const = 0;

    /// Nothing if it is still at `version`.
    virtual std::optional<Activity> activity(bool pulls_only, const std::string& version) = 0;
    virtual void each_issue(const IssueQuery& query,
                            const std::function<void(const Issue&)>& visit) = 0;
    /// Nothing if it has been deleted.
    virtual std::optional<Issue> issue(std::int64_t number) = 0;
    virtual void close_issue(std::int64_t number) = 0;
    virtual IssueHistory history_of(const Issue& issue, const std::string& label) = 0;
    /// Whether the forge can show that its text is as it was at that time.
    virtual bool is_unedited_since(const Issue& issue, Time time) = 0;

    virtual std::vector<Post> conversation(std::int64_t number) = 0;
    /// Those of the whole repo that were made or edited from then on.
    virtual std::vector<Post> conversations_since(Time time) = 0;
    /// A pull request's submitted reviews, and its comments on lines. `is_new` says of an `id`
    /// whether it is worth another request to learn if that is resolved.
    virtual std::vector<Post> reviews(std::int64_t number,
                                      const std::function<bool(const std::string&)>& is_new) = 0;
    virtual void comment(std::int64_t number, const std::string& text,
                         const std::string& reply_to) = 0;

    virtual std::optional<Pull> pull(std::int64_t number) = 0;
    /// Open or not, from that branch of the repository itself. The newest is first.
    virtual std::vector<Pull> pulls_from(const std::string& branch) = 0;
    /// The ref that has a pull request's commits, and the reverse.
    virtual std::string ref_of_pull(std::int64_t number) const = 0;
    virtual std::optional<std::int64_t> pull_of_ref(const std::string& ref) const = 0;
    virtual Pull open_pull(const std::string& branch, const PullFields& fields) = 0;
    virtual void edit_pull(const Pull& pull, const PullFields& fields) = 0;
    virtual void add_labels(std::int64_t number, const Strings& labels) = 0;
    virtual void request_review(std::int64_t number, const std::string& user) = 0;

    /// The latest of each name, on a commit or at the tip of a branch.
    virtual CiChecks checks_on(const std::string& ref) = 0;
    /// All that there is to read about why it failed. It may be empty.
    virtual std::string log_of(const CiCheck& check) = 0;
    virtual void set_status(const std::string& commit, const CommitStatus& status) = 0;
};

/// With `Caching::on`, answers are kept on disk, and asked for again only if they have changed.
enum class Caching { off, on };

/// With the token that the head has chosen. This is the one place that knows each kind of forge.
std::unique_ptr<Forge> open_forge(const ForgeRepo& repo, Caching caching = Caching::off);

/// "put a token in FILE as NAME", for this run's host. The head chooses the token, and words this.
std::string token_advice();

/// The time at `key`; the dawn of time if there is none.
Time time_at(const Json& object, const char* key);

}  // namespace pastor::connectors
