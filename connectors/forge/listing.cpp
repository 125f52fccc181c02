// The first listing names everything that matches, and marks as older what the job is to leave.
// From then on, whatever matches and is not yet known to the head must be new, reopened or newly
// labelled, so no clock has to be trusted for that.

#include "connectors/forge/items.hpp"
#include "connectors/steps.hpp"
#include "core/forge/poll.hpp"
#include "core/jobs/item_origin.hpp"

namespace pastor::connectors {
namespace {

class Listing {
public:
    Listing(const Json& input, bool pulls)
        : input_(input),
          config_(input.at("config")),
          cursor_(member(input, "cursor").is_string() ? parse_json(text_at(input, "cursor"))
                                                      : Json()),
          pulls_(pulls),
          label_(text_at(config_, "label")),
          state_(config_.value("state", "open")),
          forge_(open_forge(forge_repo_in(json_line(config_)))),
          vetting_(*forge_),
          items_(*forge_, vetting_, input),
          waiting_(input.value("waiting", std::set<std::string>())),
          newest_(time_at(cursor_, "updated")),
          can_vet_(input.value("vet_authors", true) && !forge_->token().empty()),
          with_comments_(input.value("with_comments", false)),
          whole_(first() || input.value("relist", false) ||
                 (can_vet_ && member(cursor_, "vetted") != true) ||
                 (with_comments_ && member(cursor_, "with_comments") != true)) {}

    void run() {
        std::string version = whole_ ? "" : text_at(cursor_, "etag");
        if (whole_ || !version.empty()) {
            const auto activity = forge_->activity(pulls_, version);
            if (!activity) {
                return;
            }
            version = activity->version;
            newest_ = std::max(newest_, activity->newest);
        }
        // An update made while the pages are read may be missed now, so the next run must cover it.
        const Time began = forge_->now();
        // Changes are not filtered by the server, so that what has stopped matching is seen.
        forge_->each_issue(whole_
                               ? IssueQuery{pulls_, state_, label_}
                               : IssueQuery{.pulls_only = pulls_, .updated_since = updated_from()},
                           [this](const Issue& issue) { visit(issue); });
        const Json cursor{{"updated", format_time(std::min(newest_, began))},
                          {"etag", version},
                          {"vetted", can_vet_ && !vetting_.was_refused()},
                          {"with_comments", with_comments_}};
        if (whole_) {
            emit({{"type", "complete"}});
        }
        emit({{"type", "cursor"}, {"value", cursor.dump()}});
    }

private:
    bool first() const { return cursor_.is_null(); }

    Time updated_from() const {
        return std::max(time_at(cursor_, "updated") - kForgeLag, Time(Seconds(1)));
    }

    /// Checked here in any case: Gitea drops an unknown label from its filter, and matches all.
    bool matches(const Issue& issue) const {
        const auto is_ours = [&](const std::string& label) {
            return lower(label) == lower(label_);
        };
        return (state_ == "all" || issue.is_open == (state_ == "open")) &&
               (label_.empty() || std::any_of(issue.labels.begin(), issue.labels.end(), is_ours));
    }

    bool is_older(const Issue& issue) const {
        if (waiting_.contains(items_.key_of(issue))) {
            return false;
        }
        if (!first()) {
            return issue.updated_at < updated_from();
        }
        const bool by_update = !label_.empty() || input_.value("backfill_secs", 0L) > 0;
        return (by_update ? issue.updated_at : issue.created_at) <= time_at(input_, "since");
    }

    void visit(const Issue& issue) {
        newest_ = std::max(newest_, issue.updated_at);
        if (issue.is_pull == pulls_) {
            emit(matches(issue)
                     ? items_.item_of(issue, is_older(issue))
                     : Json{{"type", "withdraw"}, {"key", std::to_string(issue.number)}});
        }
    }

    const Json& input_;
    const Json& config_;
    Json cursor_;
    bool pulls_;
    std::string label_;
    std::string state_;
    std::unique_ptr<Forge> forge_;
    Vetting vetting_;
    ItemMaker items_;
    /// Keys that the head is going to take, however old they are.
    std::set<std::string> waiting_;
    Time newest_;
    bool can_vet_;
    bool with_comments_;
    /// Whether to name all that matches, and not just what has changed.
    bool whole_;
};

}  // namespace

void forge_list_issues(const Json& input) { Listing(input, false).run(); }
void forge_list_pulls(const Json& input) { Listing(input, true).run(); }

}  // namespace pastor::connectors
