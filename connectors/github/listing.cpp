#include <set>

#include "connectors/github/vetting.hpp"
#include "connectors/steps.hpp"

// The first listing names everything that matches, and marks as older what the job is to leave.
// From then on, whatever matches and is not yet known to the head must be new, reopened or newly
// labelled, so no clock has to be trusted for that.
namespace pastor::connectors {
namespace {

/// An update may become visible a little after the time that it carries.
constexpr Seconds kOverlap{120};

Strings labels_of(const Json& issue) {
    Strings labels;
    for (const Json& label : member(issue, "labels")) {
        labels.push_back(label.is_string() ? label.get<std::string>() : text_at(label, "name"));
    }
    return labels;
}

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
          forge_(config_),
          vetting_(forge_, label_),
          waiting_(input.value("waiting", std::set<std::string>())),
          newest_(time_at(cursor_, "updated")),
          can_vet_(input.value("vet_authors", true) && forge_.has_token()),
          whole_(first() || input.value("relist", false) ||
                 (can_vet_ && member(cursor_, "vetted") != true)) {}

    void run() {
        std::string etag = whole_ ? "" : text_at(cursor_, "etag");
        std::optional<Time> server_time;
        // One page at an address that never changes tells whether anything at all has happened.
        if (whole_ || !etag.empty()) {
            const Response latest =
                forge_.request("GET", by_update(), {},
                               etag.empty() ? Strings{} : Strings{"If-None-Match: " + etag});
            if (latest.status == 304) {
                return;
            }
            etag = forge_.require(latest).header("etag");
            server_time = date_of(latest);
            for (const Json& issue : latest.json()) {
                newest_ = std::max(newest_, time_at(issue, "updated_at"));
            }
        }
        // An update made while the pages are read may be missed now, so the next run must cover it.
        const Time began = server_time.value_or(current_time());
        forge_.each(listing_path(), [this](const Json& issue) { return visit(issue); });
        const Json cursor{{"updated", format_time(std::min(newest_, began))},
                          {"etag", etag},
                          {"vetted", can_vet_ && !vetting_.was_refused()}};
        if (whole_) {
            emit({{"type", "complete"}});
        }
        emit({{"type", "cursor"}, {"value", cursor.dump()}});
    }

private:
    bool first() const { return cursor_.is_null(); }
    Time updated_from() const {
        return std::max(time_at(cursor_, "updated") - kOverlap, Time(Seconds(1)));
    }
    const char* path() const { return pulls_ ? "/pulls" : "/issues"; }

    std::string by_update() const {
        return fmt::format("{}?state=all&sort={}&direction=desc", path(),
                           forge_.is_gitea() ? "recentupdate" : "updated");
    }

    /// A listing of changes is not filtered by the server, so that what has stopped matching is
    /// seen.
    std::string listing_path() const {
        if (whole_) {
            return fmt::format("{}?state={}{}", path(), state_,
                               label_.empty() || pulls_ || contains(label_, ',')
                                   ? ""
                                   : "&labels=" + url_escape(label_));
        }
        return pulls_ ? by_update()
                      : "/issues?state=all&since=" + url_escape(format_time(updated_from()));
    }

    /// Checked here in any case: Gitea drops an unknown label from its filter, and matches all.
    bool matches(const Json& issue) const {
        const Strings labels = labels_of(issue);
        const auto is_ours = [&](const std::string& label) {
            return lower(label) == lower(label_);
        };
        return (state_ == "all" || text_at(issue, "state") == state_) &&
               (label_.empty() || std::any_of(labels.begin(), labels.end(), is_ours));
    }

    bool is_older(const Json& issue) const {
        const bool by_update = !label_.empty() || input_.value("backfill_secs", 0L) > 0;
        return first() &&
               time_at(issue, by_update ? "updated_at" : "created_at") <= time_at(input_, "since");
    }

    bool visit(const Json& issue) {
        if (pulls_ && !whole_ && time_at(issue, "updated_at") < updated_from()) {
            return false;  // `/pulls` has no `since`.
        }
        newest_ = std::max(newest_, time_at(issue, "updated_at"));
        const Json& number = member(issue, "number");
        if (!number.is_number_unsigned() || (!pulls_ && !member(issue, "pull_request").is_null())) {
            return true;
        }
        emit(matches(issue) ? item_of(issue) : Json{{"type", "withdraw"}, {"key", number.dump()}});
        return true;
    }

    Json item_of(const Json& issue) {
        const std::string number = issue.at("number").dump();
        Json item{{"type", "item"},
                  {"key", number},
                  {"number", issue.at("number")},
                  {"title", text_at(issue, "title")},
                  {"body", text_at(issue, "body")},
                  {"url", text_at(issue, "html_url")},
                  {"author", login_at(issue, "user")},
                  {"labels", labels_of(issue)}};
        ItemFacts facts;
        if (pulls_) {
            const std::string head = text_at(member(issue, "head"), "sha");
            item.update({{"head_sha", head},
                         {"base", text_at(member(issue, "base"), "ref")},
                         {"ref", "refs/pull/" + number + "/head"}});
            if (config_.value("each_head", false)) {
                facts.replaces = number + "@";
                item["key"] = *facts.replaces + head.substr(0, 12);
            }
        }
        const bool waiting = waiting_.contains(text_at(item, "key"));
        const bool unchanged = !first() && time_at(issue, "updated_at") < updated_from();
        facts.older = !waiting && (is_older(issue) || unchanged);
        facts.rank = issue.at("number").get<std::int64_t>();
        facts.stranger = "its author's access has not been checked";
        if (input_.value("vet_authors", true) && !facts.older) {
            vetting_.judge(issue, pulls_, facts);
        }
        item["pastor"] = facts;
        return item;
    }

    const Json& input_;
    const Json& config_;
    Json cursor_;
    bool pulls_;
    std::string label_;
    std::string state_;
    Forge forge_;
    Vetting vetting_;
    /// Keys that the head is going to take, however old they are.
    std::set<std::string> waiting_;
    Time newest_;
    bool can_vet_;
    /// Whether to name all that matches, and not just what has changed.
    bool whole_;
};

}  // namespace

void github_list_issues(const Json& input) { Listing(input, false).run(); }
void github_list_pulls(const Json& input) { Listing(input, true).run(); }

}  // namespace pastor::connectors
